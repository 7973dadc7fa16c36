"""Which clips of one set probably show the same person. It names nobody."""
