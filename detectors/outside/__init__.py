"""Detectors that users declare: classifiers, Python classes, commands and FakeFinder."""
