"""The two pages that a client decides on."""
