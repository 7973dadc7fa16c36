"""The command line. Each command is a thin call into the public API."""
