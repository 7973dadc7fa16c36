"""A platform's log at full size: how long its audit takes, and in how much memory."""
