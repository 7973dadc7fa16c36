"""Users' files, read and validated once. Everything behind this door gets clean values."""
