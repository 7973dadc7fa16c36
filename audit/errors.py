"""The error for a request that the data cannot serve."""


class AuditError(Exception):
    """The policy and the data do not fit, or a run cannot be opened. The message names the fix."""
