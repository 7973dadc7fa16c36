"""Model cards, rendered from a run record. Reserved: nothing is here yet."""
