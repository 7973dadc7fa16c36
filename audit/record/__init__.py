"""The schema of a run's record. Nothing here computes, so a record opens without the engine."""
