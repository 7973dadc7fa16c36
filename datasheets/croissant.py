"""A video set's metadata in MLCommons' Croissant, with its responsible-AI fields."""

from __future__ import annotations

import json
import mimetypes
from collections.abc import Mapping
from datetime import date
from typing import Any

from audit.documents.context import DocumentContext
from audit.documents.statements import UNANSWERED
from audit.record.schema import Record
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

_MEDIA_TYPES = {"video": "video/*", "image": "image/*", "voice": "audio/*"}
_ANSWER_KEYS = {
    "rai:dataCollection": "collection",
    "rai:dataCollectionRawData": "raw_data",
    "rai:dataPreprocessingProtocol": "preprocessing",
    "rai:annotatorDemographics": "annotators",
    "rai:dataUseCases": "uses",
    "rai:dataSocialImpact": "impact_assessment",
    "rai:dataReleaseMaintenancePlan": "updates",
}
"""Maps each Croissant field that takes an auditor's answer to its key in `statements.toml`."""

_COUNT_FIELDS = dict.fromkeys(("attribute", "group", "role", "split"), "sc:Text") | dict.fromkeys(
    ("people", "real", "fake"), "sc:Integer"
)


def render_croissant(context: DocumentContext) -> str:
    """Render the metadata. What has no answer is left out, unless Croissant requires it."""
    record = context.record
    answers = context.statements.dataset
    attributes = record.overview.attributes
    about = record.provenance.about
    limits = [
        *facts.describe_small_groups(record),
        *facts.describe_leaks(record),
        answers.get("not_for", ""),
    ]
    required, caveat = _fill_required_fields(answers, record)
    content = {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": [f"{_CROISSANT}1.0", f"{_CROISSANT}RAI/1.0"],
        "name": record.provenance.dataset or record.provenance.title,
        "description": _join(context.statements.banner, facts.describe_size(record), about, caveat),
        **required,
        "distribution": _list_files(record),
        **{field: answers.get(key, "").strip() for field, key in _ANSWER_KEYS.items()},
        "rai:dataCollectionMissingData": _join(*facts.describe_missing(record)),
        "rai:dataAnnotationAnalysis": [
            facts.describe_labelling(record, attribute) for attribute in attributes
        ],
        "rai:dataBiases": [f"By {a.name}: {facts.describe_balance(record, a)}" for a in attributes],
        "rai:dataLimitations": _join(*limits),
        "rai:personalSensitiveInformation": [
            f"{record.nouns.face}s",
            *(a.name for a in attributes),
        ],
        "recordSet": [_build_record_set(record)] if attributes else [],
    }
    return json.dumps({key: value for key, value in content.items() if value}, indent=2) + "\n"


def _fill_required_fields(answers: Mapping[str, str], record: Record) -> tuple[dict[str, Any], str]:
    """Fill the fields that only the auditor knows, and say which hold a placeholder."""
    stated = {
        "url": answers.get("url", "").strip(),
        "creator": answers.get("creators", "").strip(),
        "license": answers.get("licence", "").strip(),
        "datePublished": _parse_iso_date(answers.get("published", "")),
    }
    placeholders = {
        "url": "datasheet.md",
        "creator": UNANSWERED,
        "license": UNANSWERED,
        "datePublished": record.created.date().isoformat(),
    }
    fields: dict[str, Any] = {name: stated[name] or placeholders[name] for name in stated}
    fields["creator"] = {"@type": "sc:Organization", "name": fields["creator"]}
    missing = [name for name, answer in stated.items() if not answer]
    if not missing:
        return fields, ""
    return fields, f"Not stated, and filled with a placeholder: {', '.join(missing)}."


def _parse_iso_date(text: str) -> str:
    try:
        return date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        return ""


def _list_files(record: Record) -> list[dict[str, Any]]:
    """List the videos, and the tables that were read about them."""
    videos = {
        "@type": "cr:FileSet",
        "@id": "videos",
        "name": record.nouns.items,
        "encodingFormat": _MEDIA_TYPES[record.provenance.medium],
        "includes": "**/*",
    }
    tables = [file for file in record.provenance.inputs if file.detector is None]
    return [videos] + [
        {
            "@type": "cr:FileObject",
            "@id": f"table-{number}",
            "name": file.role,
            "contentUrl": file.name,
            "encodingFormat": mimetypes.guess_type(file.name)[0] or "application/octet-stream",
            "sha256": file.sha256,
        }
        for number, file in enumerate(tables, start=1)
    ]


def _join(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _build_record_set(record: Record) -> dict[str, Any]:
    fields = dict(_COUNT_FIELDS)
    if any(count.unlabelled for count in record.overview.splits.values()):
        fields["unlabelled"] = "sc:Integer"
    return {
        "@type": "cr:RecordSet",
        "@id": "counts",
        "name": "counts",
        "description": record.nouns.adapt("People and videos by group, split and role."),
        "field": [
            {"@type": "cr:Field", "@id": f"counts/{name}", "name": name, "dataType": kind}
            for name, kind in fields.items()
        ],
        "data": [
            {f"counts/{key}": (vars(count) | {"attribute": a.name})[key] for key in fields}
            for a in record.overview.attributes
            for count in a.counts
        ],
    }
