"""Statistics as pure functions of arrays: no tables, files or plots."""
