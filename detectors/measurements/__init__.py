"""What a video is like, whatever any detector makes of it."""
