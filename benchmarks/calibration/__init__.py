"""Simulated audits with a known truth: false alarms, coverage and power."""
