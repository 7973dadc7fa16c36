"""The local app: pages on loopback over the same workflows as the commands."""
