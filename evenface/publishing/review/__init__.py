"""A run's clips as an auditor watches them, in the app or on the page of errors."""
