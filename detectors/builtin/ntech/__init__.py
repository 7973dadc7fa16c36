"""NTech Lab's detector, third in the Deepfake Detection Challenge."""
