"""The questions of a model card that only a person can answer."""

from __future__ import annotations

from audit.documents.context import DocumentContext

QUESTIONS = {
    "developer": "Who made it",
    "version": "Version and date",
    "licence": "Licence",
    "contact": "Contact",
    "intended_use": "What it is for",
    "intended_users": "Who is meant to use it",
    "out_of_scope": "What it must not be used for",
    "relevant_factors": "Other factors that may matter",
    "why_this_data": "Why this set was chosen",
    "training_data": "What it was trained on",
    "ethics": "Other risks, and what is done about them",
    "caveats": "Further caveats",
}
"""By their keys in `statements.toml`."""


def collect_answers(context: DocumentContext, detector: str) -> dict[str, str]:
    """Give the answers that there are: the auditor's, or else a built-in detector's known facts."""
    facts = context.record.facts(detector)
    known = {
        "developer": facts.authors,
        "licence": facts.licence,
        "training_data": facts.training_data,
    }
    stated = context.statements.models.get(detector, {})
    return {key: text for key, text in (*known.items(), *stated.items()) if text.strip()}
