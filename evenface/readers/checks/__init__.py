"""Testing a reading against the values, whatever the columns are called."""
