"""Detectors that are somebody else's HTTP service. Nothing here loads torch."""
