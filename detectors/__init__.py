"""Videos in, scores out: decoding, face finding, the detectors and what runs them.

Importing this package loads no torch; importing a detector does.
"""
