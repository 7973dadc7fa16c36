"""Preparing lower-case sentences for the rules: numbers as digits, and plainer wording."""

from __future__ import annotations

import re

from model_cards.claims.vocabulary import FAKES, REALS

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: number for number, word in enumerate(_SMALL.split())}
_VALUES |= {word: 10 * number for number, word in enumerate(_TENS.split(), start=2)}
_FACTORS = {"hundred": 100, "thousand": 1000, "million": 1_000_000}

_WORD = "|".join(sorted([*_VALUES, *_FACTORS], key=len, reverse=True))
_SPELT = rf"(?:an? (?=hundred|thousand|million))?(?:{_WORD})(?:[ -](?:{_WORD}))*\b"
_COUNT = rf"(?:{_SPELT}|\d[\d,]*\d|\d)"
_CLASS = rf"(?:{FAKES}|{REALS})"
_ITEMS = r"(?:video|clip|image|case|time|user|upload)s?"
_JUDGED = (
    r"(?:classif|identif)(?:y|ie[sd])|(?:mis)?label\w*"
    r"|(?:mark|flag|detect|accept|pass|judg|treat)\w*"
)

_REWRITES = (
    (r"(?<=\d),(?=\d\d? ?%)", "."),
    (r"\b(?:four[ -]fifths|4/5(?:ths)?|(?:80|eighty)[ -]?(?:%|per ?cent)) rule", "fourfifths"),
    (r"\bhalf (?:of )?(?:an?|one|1) (?=per)", "0.5 "),
    (r"(?<=[\d%]) [|/·] (?=[a-z])", "; "),
    (r"\b(no|free of|free from) ((?:(?:racial|ethnic|gender|and|or) )+)(bias|gap)", r"\1 \3 by \2"),
    (
        r"\bwhen (?:we|it) (?:calls?|flags?) a \w+(?: as)?(?: fake)?, "
        r"(?:we're|we are|it's|it is) right",
        "precision",
    ),
    (
        r"^(?:both )?([\w -]+) and ([\w -]+) (?:are|were) (\S+) and (\S+?),? respectively",
        r"\1 \3; \2 \4",
    ),
    # What no group is above, every group is not above.
    (
        r"\bno ((?:\w+ )?(?:sub)?group\b.*?) (?:is |goes |falls )?"
        r"((?:higher|more|lower|less) than|above|over|below|under|exceeds?)(?= \d)",
        r"every \1 never \2",
    ),
    (r"\bwithout (?:sacrificing|losing|giving up)\b", "while"),
    (r"\bcompared (?:with|to)\b|\bagainst(?= \d)|\bwhereas\b", "versus"),
    (rf"\b(?:{_JUDGED})\b([\w .%]*?) as (?:an? )?(?:{FAKES}|deep ?fake)\b", r"flagged\1"),
    (r"\b(?:classif|label|judg)\w+ ([\w .%]+) (correctly|incorrectly)\b", r"\2 classifies \1"),
    # What share of the flags is right, which is not what share of the fakes is flagged.
    (
        rf"(?:of )?(?:the |all |our |its )?(?:{_ITEMS} (?:that )?(?:it|we|our \w+) flag(?:s|ged)?"
        rf"|flagged {_ITEMS}|flags|alerts)\b(.*?) "
        rf"(?:really |truly )?are (?:really |truly |in fact )?(?:{FAKES})\b",
        r"precision \1",
    ),
    (rf"\b(?:{_JUDGED})\b([\w .%]*?) as (?:an? )?(?:{REALS})\b", r"passed\1"),
    (r"\bmistaken for (?:an? )?(?:deep ?)?fakes?", "wrongly flagged"),
)


def fold(text: str) -> str:
    text = text.casefold().replace("\u2019", "'")
    text = re.sub(r"(?<=[%\w.])\*(?![*\w])|\[\^\w+\]", " †", text)  # A footnote's mark.
    return " ".join(re.sub(r"[_“”\"*™®]|-(?=skinned)", " ", text).split())


def paraphrase(text: str) -> str:
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    text = re.sub(
        rf"(?<![\w.])({_COUNT})((?: {_CLASS}| deep ?fake)?(?: {_ITEMS}| false \w+)?)"
        rf"[ -](?:in|out of|per|of(?= every))(?: every)?[ -]({_COUNT})(?![\w%]|\.\d)",
        lambda found: f"{_parse_count(found[1])} in {_parse_count(found[3])}{found[2]}",
        text,
    )
    text = re.sub(rf"(?<=\d) in \d+(?= (?:{_CLASS}|deep ?fake))", r"\g<0> of", text)
    text = re.sub(
        rf"\b{_SPELT}(?= (?:per ?cent|points?\b))", lambda n: str(_parse_count(n[0])), text
    )
    return " ".join(text.split())


def _parse_count(spelt: str) -> int:
    if spelt[0].isdigit():
        return int(spelt.replace(",", ""))
    total = 0
    for word in re.split("[ -]", spelt):
        total = max(total, 1) * _FACTORS[word] if word in _FACTORS else total + _VALUES.get(word, 0)
    return total
