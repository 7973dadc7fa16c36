"""Evenface's scoring against the published recipes written plainly."""
