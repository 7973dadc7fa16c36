"""The error of the Label Studio round trip."""


class LabelingError(Exception):
    """The server cannot be started, reached or used. The message names the fix, and no token."""
