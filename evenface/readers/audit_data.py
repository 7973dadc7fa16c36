"""Join a score table, its ground truth and its people into the data of an audit."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from audit.errors import AuditError
from audit.inputs.data import ROLES, VIDEO_COLUMNS, AuditData
from audit.inputs.groups import find_bandings
from audit.inputs.policy import Attribute, Policy
from audit.inputs.strata import ATTACK_COLUMNS
from audit.inputs.video_labels import label_videos
from audit.record.provenance import InputFile, Provenance, strip_examples
from audit.record.reading import Reading
from evenface.errors import InputError
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.table import Excerpt, InputTable, TableSource, read_table
from evenface.readers.formats.unused_settings import check_flags_were_used
from evenface.readers.numeric_columns import parse_numeric_attributes, parse_numeric_strata
from evenface.readers.people.group_values import GroupValues, list_unmet_codes, read_group_values
from evenface.readers.people.people_table import check_join, read_labels, read_people
from evenface.readers.people.vote_files import (
    Votes,
    fill_labels_from_votes,
    holds_votes,
    read_flat_votes,
    read_full_export,
    read_votes,
)
from evenface.readers.scores import frames
from evenface.readers.scores.answers import refuse_no_scores
from evenface.readers.scores.dates import DATE_COLUMN, add_dates
from evenface.readers.scores.joins import complete_scores, find_aliases, join_by_video, match_videos
from evenface.readers.scores.measurements import (
    add_own_measurements,
    find_measurement_columns,
    recognise_measurements,
    rename_clashing,
)
from evenface.readers.scores.scales import Scale
from evenface.readers.scores.score_table import ScoreTable, read_score_table
from evenface.readers.scores.weights import (
    WEIGHT_COLUMNS,
    WeightColumn,
    add_weights,
    find_weight_column,
)
from evenface.readers.sets.all_real import describe_all_real, label_set_as_real
from evenface.readers.sets.known import file_names
from evenface.readers.sets.video_rows import match_names, merge_rows_by_video, read_video_rows
from evenface.readers.sets.video_set import VideoSet
from evenface.readers.settings import list_policy_columns
from labeling.subjects import merge_labels


@dataclass
class DataReader:
    """Builds an `AuditData`, and logs the files that it reads and all that it assumes.

    The data is passed from step to step, and the reader holds only the log.
    """

    conventions: Conventions = field(default_factory=Conventions)
    inputs: list[InputFile] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    dataset: str | None = None
    tables: list[InputTable] = field(default_factory=list)
    """What is kept of each table, for errors that name a row or a column."""
    score_table: ScoreTable | None = None
    group_values: dict[str, GroupValues] = field(default_factory=dict)
    weight_column: WeightColumn | None = None

    def make_provenance(self, reading: Reading, **other_fields: Any) -> Provenance:
        """Make a record's provenance from the log."""
        other_fields.setdefault("medium", self.conventions.medium)
        return Provenance(
            inputs=self.inputs,
            notices=self.notices,
            notices_without_examples=strip_examples(self.notices),
            reading=reading,
            dataset=self.dataset,
            **other_fields,
        )

    def read_audit_data(
        self,
        scores: TableSource | Excerpt,
        policy: Policy,
        *,
        truth: VideoSet | None,
        labels: TableSource | Excerpt | None,
        votes: TableSource | Votes | None,
        measurements: TableSource | None = None,
    ) -> AuditData:
        """Read a table of scores, and join all the other tables to it."""
        # The method of a fake is a stratum, and may also be the only column that has the truth.
        used = list_policy_columns(policy) - set(ATTACK_COLUMNS)
        data = self.scores(scores, truth, {*used, *WEIGHT_COLUMNS, DATE_COLUMN})
        refuse_no_scores(data.scores)
        if measurements is not None:
            data = self._add_measurements(data, measurements)
        data = self.add_labels(data, labels, votes, policy.attributes, ids_from_names=True)
        return self.finish(data, policy)

    def finish(
        self, data: AuditData, policy: Policy, measured: pd.DataFrame | None = None
    ) -> AuditData:
        """Settle the measurements, weights, dates and strata of data that has its labels.

        `measured` is what Evenface has just measured. Without it, measurements are looked for
        among the user's columns.
        """
        if self.conventions.all_real:
            self.notices.append(describe_all_real(data.nouns))
        if measured is None:
            data = recognise_measurements(data, policy.attributes, self.notices)
        else:
            data = add_own_measurements(data, measured)
        self.weight_column = find_weight_column(data.videos, self.conventions)
        data = add_dates(add_weights(data, self.weight_column), policy, self.notices)
        return parse_numeric_strata(data, policy)

    def scores(
        self,
        source: TableSource | Excerpt,
        truth: VideoSet | None = None,
        used: Collection[str] = (),
    ) -> AuditData:
        known = None if truth is None else self.unscored(truth).videos
        data, self.score_table = read_score_table(source, known, self.conventions, used)
        self._log_table(self.score_table.table)
        return data

    def unscored(self, truth: VideoSet) -> AuditData:
        """Take a labelled video set as the data of an audit that has no detector yet."""
        if self.conventions.all_real:
            truth = replace(truth, videos=label_set_as_real(truth.videos))
        truth.require_labels()
        self.inputs += truth.inputs
        self.notices += truth.notices
        self.dataset = truth.dataset
        self.tables += filter(None, [truth.table])
        return AuditData(
            truth.videos, pd.DataFrame(columns=["video", "detector", "score", "status"])
        )

    def read_own_scores(
        self, videos: VideoSet, scores: pd.DataFrame, origin: InputFile, scales: Mapping[str, str]
    ) -> AuditData:
        """Take the scores that Evenface has just made.

        `origin` is the file written of them, and `scales` are those that detectors answered on.
        """
        described = self.unscored(videos).videos
        empty = [name for name in described.columns if described[name].isna().all()]
        described = described.drop(columns=[name for name in empty if name not in VIDEO_COLUMNS])
        self.inputs.append(origin)
        on_scales = {name: Scale(scale) for name, scale in scales.items()}
        nouns = self.conventions.nouns
        return AuditData(
            described, complete_scores(scores, described, on_scales, self.notices, nouns)
        )

    def _add_measurements(self, data: AuditData, source: TableSource) -> AuditData:
        """Join a table of measurements to the videos. Its other columns are not used."""
        table = read_table(source, "measurements", ("video",), self.conventions)
        table.require("video")
        columns = find_measurement_columns(table.rows.columns)
        if not columns:
            raise InputError(
                f"{table.name} has no measurements. Make them with `evenface measure`."
            )
        names = cells.normalise_paths(table.column("video"))
        values = pd.DataFrame(
            {n: cells.read_numbers(table, column) for n, column in columns.items()}
        )
        # A table of scores has each video once for each detector.
        kept = ~pd.concat([names, values], axis=1).duplicated()
        if len(twice := names[kept][names[kept].duplicated()]):
            raise InputError(
                f"{table.name} lists {twice.iloc[0]!r} twice, with different values. Keep one row."
            )
        matched = match_videos(table, names[kept], data.videos["video"], "the set").dropna()
        values = values.loc[matched.index].set_axis(matched).reindex(data.videos["video"])
        if lacking := len(data.videos) - len(matched):
            of_all = table.nouns.count_items(len(data.videos))
            table.notices.append(f"{lacking:,} of {of_all} were not measured.")
        self._log_table(table)
        new = rename_clashing(values.reset_index(drop=True), data.videos.columns)
        return replace(data, videos=pd.concat([data.videos, new], axis=1))

    def add_labels(
        self,
        data: AuditData,
        people: TableSource | Excerpt | None,
        votes: TableSource | Votes | None,
        attributes: Mapping[str, Attribute],
        *,
        ids_from_names: bool = False,
    ) -> AuditData:
        """Add people's labels and votes to the data.

        `people` may itself be votes. A person's own row comes before any votes on them.
        """
        found = None if people is None else read_full_export(people, self.conventions)
        table = None if people is None or found else read_people(people, self.conventions)
        if table is not None and holds_votes(table):
            found, table = read_flat_votes(table), None
        if table is not None and _is_keyed_by_video(table, data):
            data, table = self._add_video_labels(data, table, set(attributes)), None
        if ids_from_names:
            data = self._add_ids_from_names(data, attributes)
        data = replace(data, medium=self.conventions.medium)
        if self.conventions.independent:
            data = _take_as_independent(data)
        if table is not None:
            data = self._add_people(data, table, set(attributes))
        if found is not None and votes is not None:
            raise InputError(f"{found.table.name} holds votes, and so does another input. Use one.")
        if votes is not None:
            found = votes if isinstance(votes, Votes) else read_votes(votes, self.conventions)
        check_flags_were_used(self.conventions, [*self.tables, *([found.table] if found else [])])
        cast = found.rows if found else None
        for values in read_group_values(data, cast, attributes, self.conventions):
            # A set may get its labels in two steps, and the first step's marks are gone by now.
            self.group_values[values.attribute] = values.after(self.group_values)
            data = values.apply_to_columns(data)
            found = found and replace(found, rows=values.apply_to_votes(found.rows))
        self.notices += list_unmet_codes(self.conventions, self.group_values.values())
        if found is not None:
            data = self._add_votes(data, found, attributes)
        return parse_numeric_attributes(data, attributes, self.tables)

    def _add_ids_from_names(self, data: AuditData, attributes: Collection[str]) -> AuditData:
        """Give videos without ids those in their names, if the names are a known data set's."""
        videos = data.videos
        if videos[["face_id", "body_id"]].notna().any(axis=None):
            return data
        named = file_names.recognise_names(videos["video"])
        if named is None or not (named.rows["label"] == videos["label"]).all():
            return data
        identified = replace(data, videos=videos.assign(**named.rows[["face_id", "body_id"]]))
        try:
            for attribute in set(attributes) & set(videos.columns):
                label_videos(identified, attribute)
        except AuditError:
            self.notices.append(
                f"The file names are like those of {named.dataset}. The ids in them were not "
                f"used, since one person would have two values of {attribute}."
            )
            return data
        self.dataset = self.dataset or named.dataset
        self.notices.append(
            f"The file names are those of {named.dataset}, and give the people: {named.rule}."
        )
        return identified

    def _add_people(self, data: AuditData, table: InputTable, audited: set[str]) -> AuditData:
        people = read_labels(table, "person", audited)
        if aliases := find_aliases(data, people["person"]):
            merged, torn = merge_labels(people, aliases)
            people = merged.astype(people.dtypes)
            if torn:
                table.notices.append(
                    f"Estimated people whose {table.nouns.items} have different labels: "
                    f"{torn:,}. Those labels are not used. Split those people, or correct the rows."
                )
        check_join(table, people["person"], data.everyone)
        self._log_table(table)
        return replace(data, people=people)

    def _add_video_labels(self, data: AuditData, table: InputTable, audited: set[str]) -> AuditData:
        table = frames.pool_frame_labels(table, data.videos["video"])
        by_role = audited | {f"{role}_{name}" for role in ROLES for name in audited}
        labels = read_labels(table, "video", by_role)
        if "person" in table:
            ids = read_video_rows(
                replace(table, rows=table.rows[["video", "person"]]), self.conventions
            )
            labels = labels.merge(merge_rows_by_video(table, ids)[["video", "face_id", "body_id"]])
        videos = join_by_video(table, data, labels)
        self._log_table(table)
        return replace(data, videos=videos)

    def _add_votes(
        self, data: AuditData, found: Votes, attributes: Mapping[str, Attribute]
    ) -> AuditData:
        if aliases := find_aliases(data, found.rows["person"]):
            found = found.merge_aliases(aliases)
        votes = found.resolve_people(data.everyone)
        check_join(found.table, votes["person"], data.everyone, others=data.people["person"])
        said = [name for name, stated in attributes.items() if stated.labelled == "self-reported"]
        numeric = [name for name, stated in attributes.items() if stated.kind == "number"]
        voted, votes = fill_labels_from_votes(
            data.people, votes, said, found.decisions, numeric, find_bandings(attributes)
        )
        self._log_table(found.table)
        return replace(data, people=voted, votes=votes)

    def _log_table(self, table: InputTable) -> None:
        self.inputs.append(table.origin)
        self.notices += table.notices
        self.tables.append(table.drop_repeats())


def _is_keyed_by_video(table: InputTable, data: AuditData) -> bool:
    """Tell how a table of labels joins. One with both keys can give its ids to videos without."""
    if "person" not in table:
        return True
    if "video" not in table or data.identified.any():
        return False
    names = cells.normalise_paths(table.column("video")).dropna()
    is_listed = match_names(names, data.videos["video"]).notna().any()
    return bool(is_listed) and data.everyone.isdisjoint(table.column("person"))


def _take_as_independent(data: AuditData) -> AuditData:
    """Make each video without ids a person. A fake still shares one with its original."""
    if data.is_estimated:
        return data
    ids = {f"{role}_id": data.person(role) for role in ROLES}
    return replace(data, videos=data.videos.assign(**ids))
