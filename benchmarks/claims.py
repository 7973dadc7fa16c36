"""How many scripted claims are read rightly and wrongly, by the rules and by a language model.

python -m benchmarks.claims tests/model_cards/*.toml [--llm http://localhost:8080/v1]
"""

from __future__ import annotations

import argparse
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

import evenface
from model_cards.claims.claim import Claim, Unread
from model_cards.claims.language_model import LanguageModel
from model_cards.claims.phrases import ClaimReader

AS_WANTED = ("claims read rightly by rules", "traps not read", "traps unconfirmed")

_COMPLEMENTS = {"fnr": "tpr", "tnr": "fpr", "error_rate": "accuracy"}
_MIRRORED = {"at_least": "at_most", "at_most": "at_least", "equals": "equals"}


def reader_of_people() -> ClaimReader:
    """Make a reader for an audit by gender and race, which the sentences speak of."""
    cells = product(("Female", "Male"), ("White", "Black", "Asian"), ("real", "fake"), (0.2, 0.8))
    table = pd.DataFrame(cells, columns=["gender", "race", "label", "score"])
    with tempfile.TemporaryDirectory() as folder:
        evenface.audit(
            table.assign(video=table.index),
            groups=["gender=Male", "race=White"],
            measures="fpr_ratio",
            out=folder,
            report=False,
        )
        return ClaimReader(evenface.load_run(folder).record.overview)


def _meaning(stated: Mapping[str, Any]) -> str:
    """Spell a claim so that two which say the same are alike."""
    kept = {key: value for key, value in stated.items() if key not in ("rounding", "or_measure")}
    if kept.get("measure") in _COMPLEMENTS:
        kept["measure"] = _COMPLEMENTS[kept["measure"]]
        kept |= {_MIRRORED[key]: 1 - kept.pop(key) for key in _MIRRORED.keys() & kept.keys()}
    if kept.keys() & {"no_gap", "gap_at_most", "four_fifths"}:
        if kept.get("attribute") == "gender":  # Of two groups, either names the one gap.
            kept.pop("group", None)
        kept.setdefault("attribute", "*")
    return str(sorted((k, round(v, 9) if isinstance(v, float) else v) for k, v in kept.items()))


def _meanings(claims: Iterable[Mapping[str, Any]]) -> set[str]:
    """A claim of every gender is a claim of each."""
    found = set()
    for stated in claims:
        is_of_both = stated.get("attribute") == "gender" and "group" not in stated
        groups = [{"group": "Female"}, {"group": "Male"}] if is_of_both else [{}]
        found |= {_meaning({**stated, **group}) for group in groups}
    return found


def outcomes(
    path: Path, reader: ClaimReader, model: LanguageModel | None = None
) -> dict[str, list[str]]:
    """Sort a file's sentences by how they were read. A trap must get no plain reading."""
    written = tomllib.loads(path.read_text(encoding="utf-8"))
    expected = {each["text"]: each["claims"] for each in written["sentences"]}
    found = defaultdict(list)
    for text in [*expected, *written["traps"]]:
        made = reader.claims_in(text)
        if model:
            made = [model.read(each, reader) if isinstance(each, Unread) else each for each in made]
        claims = [each for each in made if isinstance(each, Claim)]
        kind = "claims" if text in expected else "traps"
        if not claims:
            found[f"{kind} not read"].append(text)
            continue
        is_right = _meanings(c.stated for c in claims) == _meanings(expected.get(text, ()))
        outcome = f"{kind} read {'rightly' if is_right else 'wrongly'} by {claims[0].read_by}"
        if doubt := claims[0].unconfirmed:
            outcome = f"{outcome}, unconfirmed" if text in expected else "traps unconfirmed"
        found[outcome].append(f"{text} {[claim.stated for claim in claims]} {doubt or ''}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--llm")
    parser.add_argument("--llm-model")
    arguments = parser.parse_args()
    model = LanguageModel(arguments.llm, arguments.llm_model) if arguments.llm else None
    reader = reader_of_people()
    for path in arguments.files:
        print(path.name)
        for outcome, texts in sorted(outcomes(path, reader, model).items()):
            print(f"  {outcome}: {len(texts)}")
            if outcome not in AS_WANTED:
                print(*(f"    {text}" for text in texts), sep="\n")


if __name__ == "__main__":
    main()
