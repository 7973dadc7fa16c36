"""What comes after a finding: stress, remedies, changes between runs, and vendors' claims."""
