"""Making a small video set of real and face-swapped clips, from drawings or from photographs."""
