"""The demo's own detector."""
