"""Setting up an audit: what the files hold, what is in doubt, and edits to `audit.toml`."""
