"""The one owner of the disk: every path, lock and stored file of a workspace and of a run."""
