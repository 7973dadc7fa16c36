"""A video set's metadata in MLCommons' Croissant, with its responsible-AI fields."""

from __future__ import annotations

import json
from typing import Any

from audit.record import Record
from audit.statements import Edition
from datasheets import facts

_CROISSANT = "http://mlcommons.org/croissant/"
_TERMS = (
    *("citeAs", "column", "equivalentProperty", "extract", "field", "fileProperty", "fileObject"),
    *("fileSet", "format", "includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField"),
    *("path", "recordSet", "references", "regex", "repeated", "replace", "samplingRate"),
    *("separator", "source", "subField", "transform"),
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": _CROISSANT,
    "rai": f"{_CROISSANT}RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS},
}

_STATED = {
    "license": "licence",
    "rai:dataCollection": "collection",
    "rai:dataCollectionRawData": "raw_data",
    "rai:dataPreprocessingProtocol": "preprocessing",
    "rai:annotatorDemographics": "annotators",
    "rai:dataUseCases": "uses",
    "rai:dataSocialImpact": "impact_assessment",
    "rai:dataReleaseMaintenancePlan": "updates",
}
"""Fields that take an answer of the auditor's."""

_COUNT_FIELDS = dict.fromkeys(("attribute", "group", "role", "split"), "sc:Text") | dict.fromkeys(
    ("people", "real", "fake"), "sc:Integer"
)


def render_croissant(edition: Edition) -> str:
    """What has no answer is left out."""
    record, answers = edition.record, edition.statements.dataset
    attributes, about = record.overview.attributes, record.provenance.about
    limits = [*facts.thin_groups(record), *facts.leaks(record), answers.get("not_for", "")]
    content = {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": [f"{_CROISSANT}1.0", f"{_CROISSANT}RAI/1.0"],
        "name": record.provenance.dataset or record.provenance.title,
        "description": _joined(edition.statements.banner, facts.size(record), about),
        **{field: answers.get(key, "").strip() for field, key in _STATED.items()},
        "rai:dataCollectionMissingData": _joined(*facts.missing(record)),
        "rai:dataAnnotationAnalysis": [
            facts.labelling(record, attribute) for attribute in attributes
        ],
        "rai:dataBiases": [f"By {a.name}: {facts.balance(record, a)}" for a in attributes],
        "rai:dataLimitations": _joined(*limits),
        "rai:personalSensitiveInformation": ["faces", *(a.name for a in attributes)],
        "recordSet": [_counts(record)] if attributes else [],
    }
    return json.dumps({key: value for key, value in content.items() if value}, indent=2) + "\n"


def _joined(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _counts(record: Record) -> dict[str, Any]:
    return {
        "@type": "cr:RecordSet",
        "@id": "counts",
        "name": "counts",
        "description": "People and videos by group, split, and role (face or body).",
        "field": [
            {"@type": "cr:Field", "@id": f"counts/{name}", "name": name, "dataType": kind}
            for name, kind in _COUNT_FIELDS.items()
        ],
        "data": [
            {
                f"counts/{key}": value
                for key, value in (count.model_dump() | {"attribute": a.name}).items()
            }
            for a in record.overview.attributes
            for count in a.counts
        ],
    }
