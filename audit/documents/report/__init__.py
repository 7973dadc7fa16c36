"""The report: the summary, and then the evidence for it."""
