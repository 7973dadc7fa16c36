"""Score tables with known properties."""

import numpy as np
import pandas as pd
from scipy.special import expit

import evenface
from audit.documents.blocks import Answer, Items, Paragraph, Section, walk
from audit.documents.context import DocumentContext
from audit.documents.summary.compose import compose_summary
from audit.documents.text.formatting import join_sentences
from audit.documents.text.tables import Cell, TextTable


def counted(**groups):
    """One video a person, with exact counts: group=(false positives, reals, misses, fakes)."""
    rows = []
    for group, (false_positives, reals, misses, fakes) in groups.items():
        rows += [(group, "real", 0.9 if i < false_positives else 0.1) for i in range(reals)]
        rows += [(group, "fake", 0.1 if i < misses else 0.9) for i in range(fakes)]
    table = pd.DataFrame(rows, columns=["race", "label", "score"])
    names = [f"v{i}" for i in range(len(table))]
    return table.assign(video=names, person=names)


def clustered(seed=0, people=(20, 12), each=10, shift=0.0, person_sd=1.0, swaps=False):
    """People of the groups A, B, ..., with `each` real and fake videos. `shift` harms B's faces."""
    rng = np.random.default_rng(seed)
    group = np.repeat(list("ABCD"[: len(people)]), people)
    effect, age = rng.normal(0, person_sd, len(group)), rng.integers(18, 70, len(group))
    body = np.tile(np.repeat(np.arange(len(group)), each), 2)
    fake = np.arange(len(body)) >= len(body) // 2
    face = np.where(fake & swaps, rng.integers(len(group), size=len(body)), body)
    logit = np.where(fake, 1, -1) * (2 - shift * (group[face] == "B")) + effect[face]
    return pd.DataFrame(
        {
            "video": [f"v{i}" for i in range(len(body))],
            "label": np.where(fake, "fake", "real"),
            "score": expit(logit + rng.normal(0, 1.5, len(body))),
            "face_id": [f"p{i}" for i in face],
            "body_id": [f"p{i}" for i in body],
            "face_race": group[face],
            "face_age": age[face],
        }
    )


def table_of(data):
    """A simulated set as the one table that a user would bring."""
    people = data.people.set_index("person")
    table = data.videos.dropna(axis=1, how="all").assign(score=data.scores["score"])
    for role in ("face", "body"):
        for name in people:
            table[f"{role}_{name}"] = table[f"{role}_id"].map(people[name])
    return table


def one(results, measure, group="B", **others):
    """The single row of a results table that fits."""
    wanted = {"measure": measure, "split": "all", "role": "face", **others}
    if group is not None:
        wanted["group"] = group
    rows = results.loc[np.all([results[key] == value for key, value in wanted.items()], axis=0)]
    assert len(rows) == 1, rows
    return rows.iloc[0]


def record_of(folder, table, **options):
    evenface.audit(table, out=folder, report=False, **{"groups": "race=A", **options})
    return evenface.load_run(folder).record


def text_of(*blocks):
    parts = []
    for block in walk(blocks):
        if isinstance(block, TextTable):
            parts += (
                f"{cell} {cell.small}".strip() for row in block.rows for cell in map(Cell.of, row)
            )
        elif isinstance(block, Items | Answer):
            parts.append(text_of(*(block.items if isinstance(block, Items) else block.points)))
        elif isinstance(block, Paragraph):
            parts += block.lead, block.text
    return join_sentences(*parts)


def opening_of(record):
    (summary,) = compose_summary(DocumentContext(record)).blocks
    return summary.blocks[0]


def answers_of(record):
    """The headline, and then as text the answers on scope, performance, harm, choice and steps."""
    (summary,) = compose_summary(DocumentContext(record)).blocks
    answers = {each.anchor: text_of(each) for each in summary.blocks if isinstance(each, Section)}
    order = "scope", "works", "harm", "which", "next"
    return [summary.blocks[0].headline, *(answers[anchor] for anchor in order)]


def explanations_of(folder, table, **options):
    return record_of(folder, table, **options).detectors[0].explanations


def rivals(people=(60, 30), each=6, seed=0, **detectors):
    """Detectors on the same videos: name=(separation in logits, how much less for B, offset)."""
    rng = np.random.default_rng(seed)
    videos = clustered(people=people, each=each)
    person = pd.factorize(videos["face_id"])[0]
    sign = np.where(videos["label"] == "fake", 1, -1)
    tables = []
    for name, (separation, bias, offset) in detectors.items():
        logit = sign * (separation - bias * (videos["face_race"] == "B")) + offset
        logit += rng.normal(0, 0.5, sum(people))[person] + rng.normal(0, 1.2, len(videos))
        tables.append(videos.assign(detector=name, score=expit(logit)))
    return pd.concat(tables, ignore_index=True)
