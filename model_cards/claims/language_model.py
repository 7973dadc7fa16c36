"""A language model as a reader of the sentences that the rules leave. It judges nothing.

It only chooses: a measure, a relation, and one of the sentence's own numbers and groups.
"""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from typing import Any

from audit.errors import AuditError
from detectors.system.exchange import NoReply, exchange
from model_cards.claims.claim import Claim, Unread
from model_cards.claims.doubts import doubt_markers
from model_cards.claims.marked import Marked
from model_cards.claims.paraphrases import fold, paraphrase
from model_cards.claims.phrases import ClaimReader, Figure

KEY_VARIABLE = "EVENFACE_LLM_KEY"
TIMEOUT_SECONDS = 300

_MEASURES = {
    "real videos wrongly flagged": "fpr",
    "real videos rightly passed": "tnr",
    "fakes caught": "tpr",
    "fakes missed": "fnr",
    "all videos judged rightly": "accuracy",
    "flags that are right": "precision",
    "something else": None,
}
_RELATIONS = {"exactly": "equals", "at most": "at_most", "at least": "at_least"}
_INSTRUCTIONS = (
    "You read one sentence about a deepfake detector. Say what its number is the share of, and "
    "whether the share is exactly, at most or at least that number. Answer in JSON. The share is "
    f"one of: {'; '.join(_MEASURES)}."
)
_EXAMPLES = (
    ("Honest uploads trip the alarm under 3% of the time.", "real videos wrongly flagged", 1),
    ("It unmasks 88% of forgeries.", "fakes caught", 0),
    ("Customers renew at a rate above 70%.", "something else", 2),
    ("No more than 7% of face swaps escape notice.", "fakes missed", 1),
    ("Its verdict is sound for upwards of 90% of all uploads.", "all videos judged rightly", 2),
    ("It waves through 97% of honest uploads.", "real videos rightly passed", 0),
)


@dataclass(frozen=True)
class LanguageModel:
    url: str
    """The base address of an OpenAI-compatible API, as in `http://localhost:8080/v1`."""
    name: str | None = None

    def read(self, unread: Unread, reader: ClaimReader) -> Claim | Unread:
        """Ask the model about a sentence, if it has one figure and no word that may narrow it."""
        text = reader.mark(paraphrase(fold(unread.text)))
        figures = [figure for figure in text.values("F") if isinstance(figure, Figure)]
        scopes = reader.find_scopes(text)
        doubt_markers(text)
        if not unread.is_prose or text.doubts or len(figures) != 1 or len(scopes) > 1:
            return unread
        answer = self._ask(unread.text)
        measure = _MEASURES.get(str(answer.get("share_of")))
        relation = _RELATIONS.get(str(answer.get("relation")))
        if measure is None or relation is None or not _agrees(text, measure, relation, unread):
            return unread
        ((value, rounding, _),) = figures
        stated = {relation: value} | ({"rounding": rounding} if relation == "equals" else {})
        about = {"text": unread.text, "measure": measure, "read_by": "model"}
        about["unconfirmed"] = "A language model read it."
        return Claim.model_validate(about | stated | next(iter(scopes), {}))

    def _ask(self, sentence: str) -> dict[str, Any]:
        messages = [{"role": "system", "content": _INSTRUCTIONS}]
        for example, share, relation in _EXAMPLES:
            answer = json.dumps({"share_of": share, "relation": list(_RELATIONS)[relation]})
            messages.append({"role": "user", "content": example})
            messages.append({"role": "assistant", "content": answer})
        choices = {"share_of": list(_MEASURES), "relation": list(_RELATIONS)}
        schema = {
            "type": "object",
            "properties": {key: {"type": "string", "enum": v} for key, v in choices.items()},
            "required": list(choices),
            "additionalProperties": False,
        }
        request = {
            "model": self.name or "default",
            "messages": [*messages, {"role": "user", "content": sentence}],
            "temperature": 0,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reading", "strict": True, "schema": schema},
            },
        }
        try:
            content = json.loads(self._post(request))
        except ValueError:
            return {}
        return content if isinstance(content, dict) else {}

    def _post(self, request: dict[str, Any]) -> str:
        key = os.environ.get(KEY_VARIABLE, "").strip()
        advice = (
            "Name the base of an OpenAI-compatible API, as in --llm http://localhost:8080/v1, and "
            f"its model with --llm-model. A key is taken from {KEY_VARIABLE}."
        )
        try:
            response = exchange(
                "POST",
                f"{self.url.rstrip('/').removesuffix('/chat/completions')}/chat/completions",
                TIMEOUT_SECONDS,
                json=request,
                headers={"Authorization": f"Bearer {key}"} if key else {},
            )
            if response.status != 200:
                raise AuditError(f"The language model answered {response.status}. {advice}")
            return str(json.loads(response.content)["choices"][0]["message"]["content"])
        except (NoReply, json.JSONDecodeError, LookupError, TypeError) as error:
            cause = error if isinstance(error, NoReply) else type(error).__name__
            raise AuditError(f"The language model gave no answer ({cause}). {advice}") from None


def _agrees(text: Marked, measure: str, relation: str, unread: Unread) -> bool:
    """Whether the model's reading agrees with the bounds and measures that the rules find."""
    bounds = {*text.values("B")} & {*_RELATIONS.values()}
    kinds = text.values("K")
    own_kind = {"fpr": "real", "tnr": "real", "tpr": "fake", "fnr": "fake"}.get(measure)
    return (
        relation in (bounds or {"equals"})
        and (not unread.measures or measure in unread.measures)
        and (len(kinds) != 1 or measure == "precision" or own_kind in kinds)
    )
