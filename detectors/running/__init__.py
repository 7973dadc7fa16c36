"""Running detectors over many videos: in threads, in watched processes, and on Ray."""
