"""Users' own detectors: classifiers, Python classes, commands and FakeFinder."""
