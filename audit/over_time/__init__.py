"""A log with dates: its rates in each period, and when they changed."""
