"""From predictions to verdicts: estimates, comparisons, corrections, the gate and the plan."""
