"""What an audit is given: clean tables, a policy, the measures, and the study that joins them."""
