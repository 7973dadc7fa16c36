"""The figures of a report, as Matplotlib figures and as files."""
