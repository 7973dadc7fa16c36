"""What lies behind a gap. None of it makes a finding or changes a verdict."""
