"""A measure is one entry, so each must come through every document with no other change."""

import html
import re

import numpy as np
import pytest

import evenface
from audit.documents.text import terms
from audit.documents.text.comparison_sentences import name_worse_off
from audit.documents.text.disparities import Disparity
from audit.documents.text.findings import merge_repeats
from audit.documents.text.formatting import UNDEFINED
from audit.documents.text.gap_lists import number_findings
from audit.inputs.measures import MEASURES
from tests.support.tables import clustered


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The old, who are the group B, fare far worse in every way."""
    table = clustered(people=(40, 40), each=12, shift=2.6, person_sd=0.1)
    harmed = (table["face_race"] == "B").to_numpy()
    rng = np.random.default_rng(0)
    logit = np.log(table["score"] / (1 - table["score"]))
    logit += np.where(harmed, -0.9, 0.5) + np.where(~harmed & (table["label"] == "fake"), 1, 0)
    table["score"] = (1 / (1 + np.exp(-logit))).mask(rng.random(len(table)) < 0.02 + 0.2 * harmed)
    table["face_age"] += 60 * harmed
    policy = {"primary": list(MEASURES), "level": "very light"}
    folder = tmp_path_factory.mktemp("run")
    evenface.audit(table, groups="race=A", numeric="age", policy=policy, out=folder)
    return evenface.load_run(folder)


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_a_failing_row_is_put_into_words_everywhere(run, measure, cli):
    rows = [row for row in run.record.primary if row.measure == measure.name]
    finding = merge_repeats(rows, "fail")[0]
    sentence = Disparity(run.record, run.record.detectors[0], finding).how_much
    words = "standard deviations" if finding.row.tests_scores else measure.title
    words = words if finding.row.group else "The trend’s strength"
    assert (measure.phrase.event if measure.is_ratio else words) in sentence
    assert UNDEFINED not in sentence
    assert (measure.score_gap or finding.row.harm) in name_worse_off(finding.row)

    report = html.unescape((run.folder / "report.html").read_text())
    for heading in (
        measure.battery_heading,
        measure.rate_heading and terms.name_rate(measure.rate),
    ):
        assert not heading or f'<th scope="col">{heading}</th>' in report
    assert f">{terms.name_measure(measure.name)}" in report
    # Where the errors fail too, they tell the finding, and a shift in scores is not told again.
    (gap,) = [g for g in number_findings(run.record) if g.item.row.finding == finding.row.finding]
    assert UNDEFINED not in gap.counts_sentence + gap.size_sentence
    assert gap.counts_sentence in report
    if measure.name == "tp_score_diff":
        assert "It does not establish a gap in errors." in gap.how_sure
    assert not gap.has_picture or run.plot("finding", finding=gap.number).axes
    assert gap.describe() in (run.folder / "model-cards/detector.md").read_text()
    assert re.search(rf"(?m)^FAIL detector \w+ {gap.row.measure}$", cli("check", run.folder)[1])
