"""Reading claims out of a sentence, by accounting for every word in it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from audit.inputs.data import UNKNOWN
from audit.inputs.groups import intersection_name
from audit.record.dataset import Overview
from model_cards.claims import vocabulary as words
from model_cards.claims.claim import Claim, Unread

_SPLITS = {
    "train": "training(?= (?:set|split|videos|data))|train",
    "test": "test(?:ing)?",
    "validation": "validation",
}


class _Unclear(Exception):
    pass


class _Text:
    """What is left of a phrase, as its parts are recognised."""

    def __init__(self, text: str) -> None:
        self.left = text

    def take(self, pattern: str) -> bool:
        self.left, count = re.subn(rf"(?<![a-z0-9])(?:{pattern})(?![a-z])", " ", self.left)
        return count > 0


@dataclass(frozen=True)
class Reader:
    overview: Overview
    names: Iterable[str] = ()
    """Of the detector, which a sentence may use for its subject."""

    def claims_in(
        self, phrase: str, shown: str | None = None, context: str = ""
    ) -> list[Claim | Unread]:
        """Read the claims in a phrase.

        None if it does not look like a claim. `shown` is how it is to be quoted, and `context` the
        headings above it.
        """
        text = re.sub(words.INTERVAL, " ", plain(phrase))
        shown = shown or phrase
        if not looks_like_a_claim(text):
            return []
        try:
            text = self._unnamed(text)
            text = f"{self._implied(_Text(self._unnamed(plain(context))), text)} {text}"
            return [Claim(text=shown, **stated) for stated in self._read(text)]
        except _Unclear as error:
            return [Unread(text=shown, reason=str(error))]

    def _unnamed(self, text: str) -> str:
        for name in self.names:
            text = re.sub(rf"(?<!\w){re.escape(plain(name))}(?:'s)?(?!\w)", " ", text)
        return text

    def _implied(self, context: _Text, text: str) -> str:
        """Give the words that a phrase takes from its headings: whose figure it is, and on what."""
        implied = []
        if not any(re.search(pattern, text) for pattern in words.MEASURES.values()):
            implied += measures_named(context.left)
        groups = self._groups(context)
        if not self._scopes(_Text(text)):
            if len(groups) > len(dict(groups)):
                raise _Unclear("Its heading names several groups.")
            implied += [f"group {plain(group)}" for _, group in groups]
        for pattern in (*words.DATASETS.values(), *_SPLITS.values()):
            if found := re.search(rf"\b(?:{pattern})(?: set| split| videos)?(?!\w)", context.left):
                context.take(rf"(?:{pattern})")
                implied.append(found[0])
        self._scopes(context)
        context.take(rf"(?:on|in|for|with)(?: +(?:{'|'.join(words.FILLER)}))* *(?:$|(?=[:;]))")
        for found in re.finditer(rf"\b(?:{words.QUALIFIERS})\b", context.left):
            if not set(found[0].split()) <= words.FILLER:
                raise _Unclear(f"It stands under “{found[0]}”, which may narrow it.")
        return " ".join(implied)

    def groups_named(self, phrase: str) -> list[str]:
        return [group for _, group in self._groups(_Text(plain(phrase)))]

    def _read(self, sentence: str) -> Iterator[dict[str, Any]]:
        whole = _Text(sentence)
        shared = dict[str, Any]()
        for key, found in (
            ("dataset", [name for name, pattern in words.DATASETS.items() if whole.take(pattern)]),
            ("split", [name for name, pattern in _SPLITS.items() if whole.take(pattern)]),
            ("role", [role for role in ("face", "body") if whole.take(f"by {role}")]),
        ):
            if len(found) > 1:
                raise _Unclear(f"It speaks of more than one {key} at once.")
            shared[key] = next(iter(found), None)
        parts = [self._clause(clause) for clause in _clauses(whole.left)]
        if len({bool(scopes) for scopes, *_ in parts}) > 1:
            raise _Unclear("It is not clear which of its figures are of which group.")
        measures: list[str | None] = []
        for scopes, named, kind, relation in parts:
            measures = named or measures or ([None] if "no_gap" in relation else [])
            if not measures or (len(measures) > 1 and "no_gap" not in relation):
                raise _Unclear("It does not name one measure that Evenface computes.")
            for measure in (_within(kind, each, sentence) for each in measures):
                for scope in scopes or [{}]:
                    yield shared | scope | relation | {"measure": measure}

    def _clause(
        self, clause: str
    ) -> tuple[list[dict[str, str]], list[str | None], str | None, dict[str, Any]]:
        text = _Text(clause)
        measures: list[str | None] = [
            m for m, pattern in words.MEASURES.items() if text.take(pattern)
        ]
        text.take(words.NO_CLASS)
        kinds = [
            k for k, pattern in (("real", words.REALS), ("fake", words.FAKES)) if text.take(pattern)
        ]
        scopes = self._scopes(text)
        relation = _relation(text)
        if len(kinds) > 1 or (
            "no_gap" in relation and not scopes and not re.search(words.BIAS, clause)
        ):
            raise _Unclear("It does not say what is compared with what.")
        if relation.keys() & {"no_gap", "gap_at_most"}:
            scopes = self._sides(scopes)
        left = [
            word for word in re.findall(r"[^\W_][\w+-]*", text.left) if word not in words.FILLER
        ]
        if left:
            raise _Unclear(f"Evenface cannot tell what “{' '.join(left[:6])}” does to its meaning.")
        return scopes, measures, next(iter(kinds), None), relation

    def _sides(self, scopes: list[dict[str, str]]) -> list[dict[str, str]]:
        """Read whose gap is meant.

        A gap is from the reference, so it must be among the groups that are named.
        """
        references = {a.name: a.reference for a in self.overview.attributes}
        others = [s for s in scopes if s.get("group") != references.get(s.get("attribute", ""), "")]
        if len(others) == len(scopes) > 1 and all("group" in scope for scope in scopes):
            raise _Unclear("It compares groups with each other, and the audit with the reference.")
        return [scope for scope in others if scope] or [
            {"attribute": scopes[0].get("attribute", "*") if scopes else "*"}
        ]

    def _scopes(self, text: _Text) -> list[dict[str, str]]:
        groups = self._groups(text)
        attributes = [a.name for a in self.overview.attributes if text.take(_spellings(a.name))]
        every = text.take(words.EVERY_GROUP)
        overall = text.take(words.OVERALL)
        if len({attribute for attribute, _ in groups}) > 1:
            if len(groups) > 2 or re.search(r"\band\b", text.left):
                raise _Unclear("It is not clear whether it means these groups or their overlap.")
            attribute, group = (intersection_name(*names) for names in zip(*groups, strict=True))
            return [{"attribute": attribute, "group": group}]
        named = [{"attribute": attribute, "group": group} for attribute, group in groups]
        if every and not attributes:
            attributes = ["*"]
        whose = named or [{"attribute": name} for name in attributes]
        return [*whose, {}] if overall else whose

    def _groups(self, text: _Text) -> list[tuple[str, str]]:
        """Find the groups that are named, in the order of the audit's attributes.

        Longer names are tried first.
        """
        known = [
            (attribute.name, group)
            for attribute in self.overview.attributes
            if attribute.kind == "category"
            for group in dict.fromkeys(count.group for count in attribute.counts)
            if group != UNKNOWN
        ]
        found = set()
        for attribute, group in sorted(known, key=lambda pair: -len(pair[1])):
            # A letter or a number is a group only where the text says so.
            marked = rf"(?:group|{_spellings(attribute)}) +{re.escape(plain(group))}(?![\d.%])"
            shared = sum(plain(other) == plain(group) for _, other in known) > 1
            if text.take(marked) or (not shared and text.take(_spellings(group))):
                found.add((attribute, group))
        return [pair for pair in known if pair in found]


def plain(text: str) -> str:
    return " ".join(
        re.sub(r"[_“”\"*]|-(?=skinned)", " ", text.casefold().replace("\u2019", "'")).split()
    )


def measures_named(text: str) -> list[str]:
    """List the measures that a text names, in the text's own words."""
    found = (re.search(rf"\b(?:{pattern})\b", text) for pattern in words.MEASURES.values())
    return [match[0] for match in found if match]


def looks_like_a_claim(text: str) -> bool:
    def has(*patterns: str) -> bool:
        return re.search(rf"(?<![a-z])(?:{'|'.join(patterns)})(?![a-z])", text) is not None

    measured = has(*words.MEASURES.values(), words.OTHER_MEASURES, words.ACTIONS)
    judged = has(r"\d", words.NO_GAP, words.GAP, words.JUDGEMENTS)
    return (measured and judged) or has(
        words.CLAIM_WORDS, r"\d ?(?:%|per ?cent)", "no differences?"
    )


def _within(kind: str | None, measure: str | None, sentence: str) -> str | None:
    if kind is None:
        return measure
    if (kind, measure) == ("real", "tpr") and "recall" in sentence:
        return "tnr"
    if measure not in words.WITHIN_CLASS[kind]:
        raise _Unclear(f"Evenface does not compute that measure on {kind} videos alone.")
    return words.WITHIN_CLASS[kind][measure]


def _spellings(name: str) -> str:
    alike = next((set(group) for group in words.SYNONYMS if plain(name) in group), {plain(name)})
    safe = [
        re.escape(s) for s in sorted(alike, key=len, reverse=True) if re.search("[^\\W\\d]{2}", s)
    ]
    return f"(?:{'|'.join(safe)})s?" if safe else "(?!)"


def _clauses(sentence: str) -> list[str]:
    """Split a sentence into clauses: one for each number.

    Words without a number stay with the next, or at the end the last.
    """
    clauses: list[str] = []
    pending = ""
    for piece in re.split(r"(?=,\s|;|\band\b)|\b(?:while|but|vs|versus)\b", sentence):
        pending += f" {piece}"
        if re.search(r"(?<![\w.])\d*\.\d|\d ?(?:%|per)", pending):
            clauses = [*clauses, pending]
            pending = ""
    return [*clauses[:-1], "".join(clauses[-1:]) + pending]


def _relation(text: _Text) -> dict[str, Any]:
    numbers = list(re.finditer(words.NUMBER, text.left))
    if not numbers and text.take(words.NO_GAP):
        return {"no_gap": True}
    if len(numbers) != 1:
        raise _Unclear("It does not give one figure for each measure.")
    value, rounding = _number(numbers[0])
    text.left = text.left.replace(numbers[0][0], " ", 1).replace("+", " + ")
    bounds = ["at_least"] if text.take(words.NEGATED_BOUND) else []
    bounds += [name for name, pattern in words.BOUNDS.items() if text.take(pattern)]
    if len(bounds) > 1:
        raise _Unclear("It gives a range.")
    if text.take("within") or (bounds == ["at_most"] and text.take(words.GAP)):
        text.take(words.GAP)
        return {"gap_at_most": value}
    return {bounds[0]: value} if bounds else {"equals": value, "rounding": rounding}


def _number(match: re.Match[str]) -> tuple[float, float]:
    """Read a number as a fraction, with half a unit in its last digit."""
    if match["one"]:
        value = int(match["one"]) / max(int(match["many"].replace(",", "")), 1)
        unit = 0.0
    else:
        value = float(match["digits"])
        unit = 10.0 ** -len(match["digits"].partition(".")[2])
        if match["percent"] or value > 1:
            value = value / 100
            unit = unit / 100
    if value > 1:
        raise _Unclear("Its figure is not a share.")
    return value, min(unit, 0.01) / 2
