"""Putting the commands' messages into the words of the app's own controls."""

from __future__ import annotations

import os
import re
from pathlib import Path

from audit.documents.text.formatting import capitalize_first
from evenface.workspace.config import KEYS_FOR_FLAGS

READING_KEYS = {
    "medium": "What the clips are",
    "encoding": "Encoding",
    "header": "Names for columns without headings",
    "fake_label": "Label that means fake",
    "all_real": "Every clip is real",
    "unknown": "Values that mean “not known”",
    "alias": "Spellings of one group",
    "independent": "Every clip shows another person",
    "as_is": "Checks that you overruled",
    "scale": "Scale",
    "threshold": "Threshold",
    "frames": "Rows for frames",
    "half_is_no_answer": "A score of 0.5 is no answer",
    "no_answer_if": "Values that mean “no answer”",
}
"""The keys of `audit.toml` that say how tables are read, with the labels of their controls."""

_CONTROLS = {key.replace("_", "-"): label for key, label in READING_KEYS.items()} | {
    "truth": "True labels",
    "manifest": "Spreadsheet about the clips",
    "resend": "Send again",
    "rescore": "Score everything again",
    "port": "Port",
    "weights": "File or folder of weights",
}
_FLAG = re.compile(rf"(?:(?:[Pp]ass|[Uu]se|[Aa]dd) )?(?<![\w-])--({'|'.join(_CONTROLS)})\b(?!-)")
_ADVICE = {
    r"Add it, or map one to it, as in --column \w+=NAME\.": "Choose it in a column's menu.",
    r" If each detector has a column, name those, as in .*?\.(?= |$)": "",
    r"Start it, with `evenface label serve` (.*), and run this again": r"Start it \1",
    r"Start one with `evenface label serve`": "Start one on this page",
    r"Run `evenface label push`": "Send the tasks first",
    r"Run `evenface label pull`": "Fetch the votes",
    re.escape(f" {KEYS_FOR_FLAGS}"): "",
}
_ANSWERS = {
    r"^If so, .*--truth": "Yes, and I will add the true labels",
    r"^If so$": "Yes, that is so",
    r"^If not$": "No, it does not",
    r", state its --threshold.*": "",
    r"^For ": "Use ",
    r"^(If|To) ": "",
}


def in_app_words(folder: Path, message: str) -> str:
    """Name the app's controls in a message that names flags, and files from `folder` on."""
    message = message.replace(f"{folder}{os.sep}", "")
    for advice, in_its_place in _ADVICE.items():
        message = re.sub(advice, in_its_place, message)

    def name_control(found: re.Match[str]) -> str:
        verb = {True: "Set ", False: "set "}[found[0][0].isupper()] if found[0][0] != "-" else ""
        return f"{verb}“{_CONTROLS[found[1]]}”"

    return _FLAG.sub(name_control, message)


def as_answer(condition: str) -> str:
    """Turn a choice's condition, such as “If they are logits”, into the text of its button."""
    for wording, in_its_place in _ANSWERS.items():
        condition = re.sub(wording, in_its_place, condition)
    is_of_a_column = "_" in condition.partition(" ")[0]
    return condition if is_of_a_column else capitalize_first(condition)
