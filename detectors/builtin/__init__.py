"""The built-in detectors, one folder each."""
