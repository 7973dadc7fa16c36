"""The form that annotators see, in Label Studio's XML."""

from __future__ import annotations

from html import escape
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from labeling.files import FPS
from labeling.scheme import CANNOT_TELL, SEVERAL_PEOPLE, Question, Scheme

INSTRUCTIONS = (
    "Record how this person appears to you. Work alone, and answer “Cannot tell” rather than "
    "guess or skip. Press the keys in brackets, then Ctrl+Enter."
)
SAVED = "Your answer is saved. To correct it, change it and press Ctrl+Enter. The arrows move on."
ANSWERED = (
    "To correct this answer, change it and press Ctrl+Enter. Reload the page to go on, and come "
    "back to check that a correction was kept."
)
"""The note on a server without our guard, where the form cannot know whether saving worked."""
SAVING = "Sending your answer…"
UNSAVED = "Your correction is not saved yet. Press Ctrl+Enter to save it."
SEVERAL_KEY = "m"

_STYLE = Path(__file__).with_name("form.css").read_text(encoding="utf-8")
# On a server without our guard, the second step forward to an unanswered task opens a colleague's
# answer to it.
_WITHOUT_NEXT = "[data-testid=next-task] { display: none !important; }"
_SWATCH = "display:inline-block;width:34px;height:30px;vertical-align:middle"

_DIGITS = "1234567890"
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbn", _DIGITS)


def build_form(scheme: Scheme) -> str:
    """Make the form. With the usual questions, all of it fits a window of 1366 by 650."""
    form = start_form(scheme, INSTRUCTIONS)
    columns = SubElement(form, "View", className="evenface-columns")
    answers = SubElement(columns, "View", className="evenface-answers")
    several = SubElement(answers, "Choices", name=SEVERAL_PEOPLE, toName="strip", choice="multiple")
    SubElement(several, "Choice", value="Several people", hotkey=SEVERAL_KEY)
    asked = SubElement(answers, "View", visibleWhen="choice-unselected", whenTagName=SEVERAL_PEOPLE)
    keys = assign_hotkeys(scheme)
    for name, question in scheme.questions.items():
        _add_question(asked, name, question, keys[name])
    player = SubElement(columns, "View", className="evenface-clip")
    SubElement(
        player, "Video", name="clip", value="$clip", height="180", frameRate=str(FPS), muted="true"
    )
    return tostring(form, encoding="unicode")


def start_form(scheme: Scheme, instructions: str) -> Element:
    """Start a form: its style, its line of guidance and the task's pictures."""
    guarded = scheme.url is None
    form = Element("View", className="evenface")
    SubElement(form, "Style").text = _STYLE if guarded else _STYLE + _WITHOUT_NEXT
    notes = {"new": instructions, "answered": ANSWERED, "unsaved": UNSAVED}
    notes |= {"saving": SAVING, "saved": SAVED} if guarded else {}
    for state, text in notes.items():
        note = SubElement(form, "View", className=f"evenface-note evenface-{state}")
        SubElement(note, "Header", value=text, size="5")
    # With the image's tools on, they take some of the keys from the second task on.
    tools = dict.fromkeys(("selectionControl", "zoomControl", "zoom"), "false")
    SubElement(form, "Image", tools, name="strip", value="$strip", maxWidth="1280px")
    return form


def assign_hotkeys(scheme: Scheme) -> dict[str, dict[str, str]]:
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


def list_form_answers(form: str) -> set[tuple[str, str]]:
    """List each question's name with each of its answers, as they would be stored."""
    return {
        (question.get("name", ""), choice.get("alias") or choice.get("value", ""))
        for question in fromstring(form).iter("Choices")
        for choice in question.iter("Choice")
    }


def format_title(name: str, question: Question) -> str:
    return question.title or name.replace("_", " ").capitalize()


def _add_question(parent: Element, name: str, question: Question, keys: dict[str, str]) -> None:
    title = format_title(name, question)
    SubElement(parent, "Header", value=title, size="5")
    choices = SubElement(
        SubElement(parent, "View", className="evenface-swatches") if question.swatches else parent,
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
            swatch = f'<span style="{_SWATCH};background:{colours[answer]}"></span>'
            choice.set("html", f"{swatch} {escape(answer)}")
