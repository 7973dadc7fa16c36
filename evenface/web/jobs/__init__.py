"""Long work, which runs in a process of its own and outlasts a tab or the server."""
