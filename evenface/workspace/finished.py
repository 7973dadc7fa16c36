"""A finished audit, whether or not it was saved: its record, and the data behind that."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from audit.inputs.data import AuditData, Role
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from audit.record.comparison import as_table
from audit.record.counted import require_counted
from audit.record.metrics import list_metrics
from audit.record.schema import Record
from evenface.errors import InputError, as_input_errors
from evenface.readers.numeric_columns import parse_stored_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from audit.documents.blocks import PlotKind


class Audit(ABC):
    record: Record

    @property
    @abstractmethod
    def name(self) -> str:
        """What a message calls it."""

    @abstractmethod
    def data(self, policy: Policy | None = None) -> AuditData:
        """Give its rows, typed for its own policy or another, or a large log's cells."""

    def __repr__(self) -> str:
        from audit.documents.context import DocumentContext  # Opening a run needs no document.
        from audit.documents.text.headlines import state_conclusion

        found = DocumentContext(self.record).findings
        lines = [f"  {name}: {state_conclusion(each)}" for name, each in found.items()]
        if len(lines) > 4:
            lines[4:] = [f"  and {len(lines) - 4} more detectors"]
        return "\n".join([f"<Run {self.name}, audit {self.record.audit_id}", *lines]) + ">"

    def study(self, policy: Policy | None = None) -> Study:
        """Return the run's rows under its own policy, or under another.

        Without a policy, the thresholds are the record's, whichever method fitted them.
        """
        if policy is not None:
            if self.record.overview.reduction:
                require_counted(self.record, policy)
            return Study(self.data(policy), policy)
        fitted = {each.name: each.threshold for each in self.record.detectors}
        return Study(self.data(), self.record.policy, fitted)

    def results(self) -> pd.DataFrame:
        """Return the rows of `results.csv`. The table has this audit as its `run`."""
        table = as_table(self.record.comparisons, self.record.nouns)
        # It stays a plain DataFrame, and nothing that is made from it has the attribute.
        object.__setattr__(table, "run", self)
        return table

    def metrics(self) -> dict[str, float]:
        """Return the figures as a flat dict, for a tracker such as MLflow or Weights & Biases."""
        return list_metrics(self.record)

    def rates(self) -> pd.DataFrame:
        """Return the rows of `rates.csv`: each group's rates, and everyone's, with intervals."""
        return self.record.rates()

    def operating_points(self) -> pd.DataFrame:
        """Return the rows of `operating_points.csv`: the error rates at each operating point."""
        return self.record.operating_points()

    def limits(self) -> pd.DataFrame:
        """Return the rows of `limits.csv`: each group against its limits and the 25% rule."""
        return self.record.limits()

    def stress(self) -> pd.DataFrame:
        """Return the rows of `stress.csv`: how scores and errors moved under each condition."""
        return self.record.stress()

    def trend(self) -> pd.DataFrame:
        """Return the rows of `trend.csv`: each group's rates and gaps in each period."""
        return self.record.trend()

    def ranking(self) -> pd.DataFrame:
        """Return the rows of `ranking.csv`."""
        if self.record.ranking is None:
            raise InputError(f"{self.name} ranks no detectors. Audit two or more together.")
        return self.record.ranking.results()

    @as_input_errors()
    def plot(
        self,
        kind: PlotKind = "rates",
        *,
        detector: str | None = None,
        attribute: str | None = None,
        role: Role = "face",
        finding: int = 1,
    ) -> Figure:
        """Draw one of the report's figures.

        Parameters
        ----------
        kind : str
            What to draw: `rates`, `finding`, `ranking`, `scores`, `roc`, `det`, `thresholds`,
            `remedies`, `trend` or `history`.
        detector : str, optional
            By default `rates` and `det` draw all of them, and the other kinds the first.
        attribute : str, optional
            The attribute whose groups are drawn. By default `det` draws the overall curve, and the
            other kinds take the first attribute.
        role : {"face", "body"}
            Whether a face swap counts in the group of the person shown or of the person filmed.
        finding : int
            The finding's number in the report, for the kind `finding`.

        Returns
        -------
        matplotlib.figure.Figure
            The figure. Save it with its `savefig`, since `pyplot.show` will not show it.
        """
        from audit.documents.figures.gallery import plot  # Loads Matplotlib.

        return plot(
            self.record, kind, detector=detector, attribute=attribute, role=role, finding=finding
        )


@dataclass(frozen=True, eq=False, repr=False)
class UnsavedAudit(Audit):
    record: Record
    kept: AuditData

    @property
    def name(self) -> str:
        return "The unsaved audit"

    def data(self, policy: Policy | None = None) -> AuditData:
        if self.kept.is_reduced or policy is None:
            return self.kept
        return parse_stored_rows(self.kept, policy)


def find_audit(results: pd.DataFrame) -> Audit:
    found = vars(results).get("run")
    if not isinstance(found, Audit):
        raise InputError(
            "This table is not an audit's own results, and a part or a copy of them cannot be "
            "judged. Pass what `evenface.audit` returned, or the run's folder."
        )
    return found
