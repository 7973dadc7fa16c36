"""A log's people, inside the engine: one row each, with a lot and a signature.

Two people have one signature if the log and the table of people say the same things of them. So
the readers need to see only one person of each signature, and the labels follow for all.
"""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd
import pyarrow

from audit.inputs.policy import Policy
from audit.record.provenance import InputFile
from evenface.aggregation.columns import LogColumns, write_id
from evenface.aggregation.engine import Engine, NotInPlace
from evenface.aggregation.survey import MOST_KINDS, TOKENS, describe_kinds, write_person
from evenface.aggregation.tables import OpenTable
from evenface.readers.formats.conventions import Conventions
from evenface.readers.people.people_table import read_people
from evenface.readers.people.vote_files import holds_votes
from evenface.readers.settings import list_policy_columns

MOST_A_PERSON = 100
"""About so many of one person's videos are in the sample."""


@dataclass(frozen=True, eq=False)
class PeopleTable:
    table: OpenTable
    id: str
    labels: dict[str, str]
    """The columns that the audit uses: our names, and the engine's."""

    @classmethod
    def of(cls, table: OpenTable, conventions: Conventions, policy: Policy) -> PeopleTable:
        origin = InputFile(role="people", name=table.name, sha256="")
        head = read_people(table.excerpt(table.head, origin), conventions)
        if "person" not in head or holds_votes(head):
            raise NotInPlace("labels that are votes, or are given for each video")
        used = sorted(list_policy_columns(policy) & set(head.rows.columns))
        labels = {name: table.find(head, name) for name in used}
        return cls(table, f"trim({write_id(table, table.find(head, 'person'))})", labels)

    def fetch_rows_of(self, people: str) -> pyarrow.Table:
        """Fetch the rows that are, or may be meant to be, those of a table's `person`s."""
        engine, view = self.table.engine, self.table.view
        wanted = f"SELECT {_loosen('person')} FROM {people} t"
        found = engine.fetch_arrow(
            f"SELECT * FROM {view} WHERE {_loosen(self.id)} IN ({wanted}) UNION ALL "
            f"SELECT * FROM (SELECT * FROM {view} WHERE coalesce({self.id}, '') = '' LIMIT 5) t"
        )
        return found if len(found) else self.table.head.slice(0, 1)


def _loosen(text: str) -> str:
    """Spell an id as a spreadsheet might have changed it."""
    return f"regexp_replace(regexp_replace(lower({text}), '^0+', ''), '[.]0$', '')"


def keep_people(
    columns: LogColumns, kinds: pd.DataFrame, listed: PeopleTable | None, conventions: Conventions
) -> None:
    """Keep `people`, with a row for each way in which an id is written."""
    engine = columns.table.engine
    engine.put("tokens", describe_kinds(columns, kinds))
    with engine.pass_over("Sorting the people"):
        engine.keep(
            "said",
            f"""SELECT {write_person("id", conventions)} AS person, id, token,
                CASE s.role WHEN 0 THEN videos ELSE 0 END AS as_face,
                CASE s.role WHEN 1 THEN videos ELSE 0 END AS as_body
            FROM seen s JOIN tokens t ON s.kind = t.kind AND s.role = t.role""",
        )
        key = "person"
        if listed:
            key = _loosen("person")
            _keep_listed(engine, listed)
        engine.keep(
            "people",
            *(_select_people(engine, key, each, listed) for each in range(len(engine.slice(key)))),
        )


def _keep_listed(engine: Engine, listed: PeopleTable) -> None:
    labels = engine.hash("1", *listed.labels.values())
    rows = f"SELECT {listed.id} AS id, {labels} AS labels FROM {listed.table.view}"
    engine.keep("listed", f"SELECT *, {_loosen('id')} AS loose FROM ({rows}) t")


def _select_people(engine: Engine, key: str, part: int, listed: PeopleTable | None) -> str:
    said = f"(SELECT * FROM said WHERE {engine.slice(key)[part]})"
    # The sum of a person's distinct tokens stands for the set of them.
    people = f"""SELECT person, min(spelling) AS spelling, CAST(sum(token) AS BIGINT) AS signature,
            CAST(sum(as_face) AS BIGINT) AS as_face, CAST(sum(as_body) AS BIGINT) AS as_body
        FROM (SELECT person, token, min(trim(id)) AS spelling, sum(as_face) AS as_face,
            sum(as_body) AS as_body FROM {said} s GROUP BY person, token) t
        GROUP BY person"""
    if listed:  # Each row of the table of people that is, or looks like, theirs adds a token.
        token = f"CAST(abs({engine.hash('l.id = p.spelling', 'labels')} % {TOKENS}) AS BIGINT)"
        people = f"""SELECT person, spelling, as_face, as_body,
                signature + CAST(sum(DISTINCT {token}) AS BIGINT) AS signature
            FROM ({people}) p LEFT JOIN (SELECT * FROM listed WHERE {engine.slice("loose")[part]}) l
                ON loose = {_loosen("person")}
            GROUP BY person, spelling, as_face, as_body, signature"""
    return f"""SELECT s.id, p.person, signature, as_face, as_body,
            {engine.draw_lot("p.person")} AS lot, trim(s.id) = spelling AS is_plainest
        FROM ({people}) p
            JOIN (SELECT DISTINCT id, person FROM {said} a) s ON s.person = p.person"""


def list_signatures(engine: Engine) -> pd.DataFrame:
    """List each signature's people, their videos as far as a sample takes them, and first lot."""
    return engine.fetch(
        "SELECT signature, min(lot) AS first_lot, CAST(count_if(is_plainest) AS INT) AS people, "
        f"CAST(sum(least(as_face, {MOST_A_PERSON})) AS BIGINT) AS videos FROM people "
        f"GROUP BY signature ORDER BY first_lot LIMIT {MOST_KINDS + 1}"
    )
