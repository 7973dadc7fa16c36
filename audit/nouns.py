"""The words for what was audited: videos or images of people, or voice clips of speakers."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from audit.text import plural

Medium = Literal["video", "image", "voice"]

_ADAPTABLE = re.compile(r"\b(?:(an?) )?(video|clip|person|people)(s?)\b(?![=_.]\w)", re.IGNORECASE)


@dataclass(frozen=True)
class Nouns:
    item: str = "video"
    person: str = "person"
    people: str = "people"
    recorded: str = "filmed"

    @property
    def items(self) -> str:
        return f"{self.item}s"

    def count_items(self, count: float) -> str:
        return plural(count, self.item)

    def count_people(self, count: float) -> str:
        return plural(count, self.person, self.people)

    def adapt(self, text: str) -> str:
        """Put these nouns into a sentence of ours about videos of people.

        The text must hold nothing that a user wrote, since that is never changed.
        """
        return text if self == Nouns() else _ADAPTABLE.sub(self._replace, text)

    def _replace(self, found: re.Match[str]) -> str:
        article, noun, ending = found.groups()
        words = {"person": self.person, "people": self.people}.get(noun.lower(), self.item) + ending
        if article:
            words = f"{'an' if words[0] in 'aeiou' else 'a'} {words}"
        return words.capitalize() if found[0][0].isupper() else words


NOUNS: dict[Medium, Nouns] = {
    "video": Nouns(),
    "image": Nouns("image", recorded="photographed"),
    "voice": Nouns("clip", "speaker", "speakers", "recorded"),
}
