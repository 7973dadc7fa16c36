"""The words for what was audited: videos or images of people, or voice clips of speakers."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from audit.text import plural

Medium = Literal["video", "image", "voice"]

_ADAPTABLE = re.compile(
    r"(?<![“`-])\b(?:(an?) )?(video|clip|person|people|filmed|face|body)(s?)\b(?![=_.]\w)",
    re.IGNORECASE,
)
"""Not the name of a column, a flag or a file, as in “person”, person=NAME or people.csv."""


@dataclass(frozen=True)
class Nouns:
    item: str = "video"
    person: str = "person"
    people: str = "people"
    recorded: str = "filmed"
    face: str = "face"
    body: str = "body"
    """The words for the two people of a swap."""

    @property
    def items(self) -> str:
        return f"{self.item}s"

    def count_items(self, count: float) -> str:
        return plural(count, self.item)

    def count_people(self, count: float) -> str:
        return plural(count, self.person, self.people)

    def name_role(self, role: str) -> str:
        return self.face if role == "face" else self.body

    def adapt(self, text: str) -> str:
        """Put these nouns into a sentence of ours about videos of people.

        The text must hold nothing that a user wrote, since that is never changed.
        """
        return text if self is VIDEOS else _ADAPTABLE.sub(self._replace, text)

    def _replace(self, found: re.Match[str]) -> str:
        article, noun, ending = found.groups()
        field = {"video": "item", "clip": "item", "filmed": "recorded"}.get(noun.lower(), noun)
        words = str(getattr(self, field.lower())) + ending
        if article:
            words = f"{'an' if words[0] in 'aeiou' else 'a'} {words}"
        return words.capitalize() if found[0][0].isupper() else words


VIDEOS = Nouns()
NOUNS: dict[Medium, Nouns] = {
    "video": VIDEOS,
    "image": Nouns("image", recorded="photographed"),
    "voice": Nouns("clip", "speaker", "speakers", "recorded", face="voice", body="source"),
}
