"""The public result types that the packages below define."""

from audit.gate import Gate
from audit.record.follow_ups import ClaimCheck, Mitigation, RunComparison
from labeling.votes import LabelStatus

__all__ = ["ClaimCheck", "Gate", "LabelStatus", "Mitigation", "RunComparison"]
