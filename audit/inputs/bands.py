"""The bands into which a user cuts an attribute, such as age or skin tone."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

Bands = Annotated[
    tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...], Field(min_length=1)
]
