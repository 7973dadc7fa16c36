"""What a reader sees, made from a record alone."""
