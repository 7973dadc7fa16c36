"""How much input is taken. Each is far above real use, and past it a reader refuses at once."""

MOST_BYTES = 4 << 30
"""Of one file, and of a workbook once it is unpacked."""
MOST_ROWS = 50_000_000
MOST_COLUMNS = 2_000
MOST_DETECTORS = 100
MOST_SPLITS = 20
