"""Checking what a model card claims against what an audit found."""
