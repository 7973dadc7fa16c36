"""Tables in, findings out: measures, inference, policy, the run record and the report."""
