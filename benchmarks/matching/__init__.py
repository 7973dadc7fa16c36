"""How well and how fast clips are grouped into people."""
