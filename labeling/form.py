"""The form that annotators see, in Label Studio's XML."""

from __future__ import annotations

from html import escape
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from labeling.scheme import CANNOT_TELL, SEVERAL_PEOPLE, Question, Scheme

FPS = 25
INSTRUCTIONS = (
    "Record how this person appears to you. Work alone, and answer “Cannot tell” rather than "
    "guess or skip. Press the keys in brackets, then Ctrl+Enter."
)
SEVERAL_KEY = "m"

_DIGITS = "1234567890"
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbn", _DIGITS)


def form_of(scheme: Scheme) -> str:
    form = Element("View")
    SubElement(
        form, "Header", value=INSTRUCTIONS, size="5", style="font-weight:400;margin-bottom:8px"
    )
    # With the image's tools on, they take some of the keys from the second task on.
    tools = dict.fromkeys(("selectionControl", "zoomControl", "zoom"), "false")
    SubElement(form, "Image", tools, name="strip", value="$strip", maxWidth="100%")
    columns = SubElement(form, "View", style="display:flex;flex-wrap:wrap;gap:24px")
    answers = SubElement(columns, "View", style="flex:1 1 560px")
    several = SubElement(answers, "Choices", name=SEVERAL_PEOPLE, toName="strip", choice="multiple")
    SubElement(several, "Choice", value="Several people", hotkey=SEVERAL_KEY)
    asked = SubElement(answers, "View", visibleWhen="choice-unselected", whenTagName=SEVERAL_PEOPLE)
    keys = hotkeys(scheme)
    for name, question in scheme.questions.items():
        _add_question(asked, name, question, keys[name])
    # The player's controls need this width.
    player = SubElement(columns, "View", style="flex:0 0 540px")
    SubElement(
        player, "Video", name="clip", value="$clip", height="280", frameRate=str(FPS), muted="true"
    )
    return tostring(form, encoding="unicode")


def hotkeys(scheme: Scheme) -> dict[str, dict[str, str]]:
    """Assign keys, by question and answer.

    Each question gets a row of the keyboard, while keys last.
    """
    rows = list(_KEYBOARD_ROWS)
    keys: dict[str, dict[str, str]] = {}
    for name, question in scheme.questions.items():
        numbered = question.choices[0] == "1" and _DIGITS in rows
        row = rows.pop(rows.index(_DIGITS) if numbered else 0) if rows else ""
        keys[name] = dict(zip((*question.choices, CANNOT_TELL), row, strict=False))
    taken = {key for answers in keys.values() for key in answers.values()}
    spare = [key for key in "".join(_KEYBOARD_ROWS[::-1]) if key not in taken]
    for name, question in scheme.questions.items():
        for answer in (*question.choices, CANNOT_TELL):
            if answer not in keys[name] and spare:
                keys[name][answer] = spare.pop()
    return keys


def answers_on(form: str) -> set[tuple[str, str]]:
    """List each question's name with each of its answers, as they would be stored."""
    return {
        (question.get("name", ""), choice.get("alias") or choice.get("value", ""))
        for question in fromstring(form).iter("Choices")
        for choice in question.iter("Choice")
    }


def _add_question(parent: Element, name: str, question: Question, keys: dict[str, str]) -> None:
    title = question.title or name.replace("_", " ").capitalize()
    SubElement(parent, "Header", value=title, size="5")
    choices = SubElement(
        parent,
        "Choices",
        name=name,
        toName="strip",
        choice="single-radio",
        showInline="true",
        required="true",
        requiredMessage=f"Please answer: {title}",
    )
    colours = dict(zip(question.choices, question.swatches, strict=False))
    for answer in (*question.choices, CANNOT_TELL):
        choice = SubElement(choices, "Choice", value=answer)
        if answer in keys:
            choice.set("hotkey", keys[answer])
        if answer in colours:
            style = "display:inline-block;width:32px;height:30px;vertical-align:middle"
            swatch = f'<span style="{style};background:{colours[answer]}"></span>'
            choice.set("html", f"{swatch} {escape(answer)}")
