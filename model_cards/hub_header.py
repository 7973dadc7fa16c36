"""The YAML that opens a card in Markdown, from which the Hugging Face Hub reads its results."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import yaml

from audit.documents.text import terms
from audit.inputs.data import distinct_roles
from audit.inputs.measures import BY_RATE
from audit.nouns import Medium
from audit.record.explanations import GroupRate
from audit.record.schema import DetectorRecord, Record

MOST_METRICS = 40
"""For one split. Whoever opens the file must pass them all to reach the card."""
_TASKS: dict[Medium, str] = {
    "video": "video-classification",
    "image": "image-classification",
    "voice": "audio-classification",
}


class _Metric(dict[str, Any]):
    """A mapping that is written on one line."""


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(
    _Metric, lambda dumper, metric: dumper.represent_mapping("tag:yaml.org,2002:map", metric, True)
)


def render_header(record: Record, detector: DetectorRecord) -> str:
    task = _TASKS[record.provenance.medium]
    header: dict[str, Any] = {"pipeline_tag": task}
    if licence := record.facts(detector.name).licence:
        header["license"] = licence.lower()
    header["tags"] = ["deepfake-detection", "bias-audit"]
    name = record.provenance.dataset or record.provenance.title
    results = [
        {
            "task": {"type": task, "name": "Deepfake detection"},
            "dataset": {"type": _make_hub_id(name), "name": name, "split": split},
            "metrics": metrics,
        }
        for split in record.overview.splits
        if (metrics := list(_list_metrics(record, detector, split))[:MOST_METRICS])
    ]
    if results:
        header["model-index"] = [{"name": detector.name, "results": results}]
    text = yaml.dump(header, Dumper=_Dumper, sort_keys=False, width=10**6, default_flow_style=None)
    return f"---\n{text}---\n"


def _make_hub_id(title: str) -> str:
    """Make a title into a data set's id, which the Hub takes only in ASCII."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    words = re.findall(r"\w+", plain.lower())
    return "-".join(words)[:96].strip("-") or "videos"


def _list_metrics(record: Record, detector: DetectorRecord, split: str) -> Iterator[_Metric]:
    """List everyone's rates, and then the groups' error rates. An undefined rate is left out."""
    rates = [rate for rate in detector.explanations.rates if rate.split == split]
    everyone = (rate for rate in rates if rate.attribute is None and rate.rate in terms.RATE_TITLES)
    for rate in (*everyone, *(rate for rate in rates if _is_a_groups_error_rate(record, rate))):
        if rate.figure.value is None:
            continue
        title, whose = terms.RATE_TITLES[rate.rate], {}
        if rate.attribute:
            title += f", {rate.attribute} {rate.group}{terms.name_role(record, rate.role)}"
            whose = rate.model_dump(include={"attribute", "group", "role"})
        figure = {k: round(v, 4) for k, v in rate.figure.model_dump(exclude_none=True).items()}
        value = figure.pop("value")
        arguments = whose | figure | {"people": rate.people, "videos": rate.videos}
        yield _Metric(type=rate.rate, name=title, value=value, args=arguments)


def _is_a_groups_error_rate(record: Record, rate: GroupRate) -> bool:
    overview = record.overview
    categories = [each.name for each in overview.attributes if each.kind == "category"]
    return (
        rate.split == overview.primary_split
        and rate.attribute in categories
        and rate.rate in ("fpr", "fnr")
        and rate.role in distinct_roles(overview.roles, BY_RATE[rate.rate].needs)
    )
