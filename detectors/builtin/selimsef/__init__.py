"""Selim Seferbekov's detector, first in the Deepfake Detection Challenge."""
