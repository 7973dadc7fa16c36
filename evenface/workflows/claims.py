"""Checking a vendor's model card against a run."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from audit.inputs.groups import intersection_name
from audit.model import replaced
from audit.record.follow_ups import ClaimCheck, FollowUps
from evenface.arguments import PathLike
from evenface.errors import InputError, as_input_errors
from evenface.publishing.rendering import add_to_documents
from evenface.readers.formats.header import normalise_column_name
from evenface.readers.formats.text import read_text
from evenface.readers.settings import read_toml, validate_settings
from evenface.workflows.load_run import choose_detector, load_run
from evenface.workspace.templates import render_toml
from model_cards.claims.card_parts import (
    calls_itself_by_name,
    check_quotes,
    find_model_names,
    read_card_claims,
)
from model_cards.claims.claim import RELATIONS, Claim, ClaimFile, Unread
from model_cards.claims.judging import ClaimJudge
from model_cards.claims.language_model import LanguageModel
from model_cards.claims.phrases import ClaimReader


@as_input_errors()
def claims(
    card: PathLike,
    run: PathLike,
    *,
    detector: str | None = None,
    report: bool = True,
    draft: PathLike | None = None,
    llm: str | None = None,
    llm_model: str | None = None,
) -> ClaimCheck:
    """Check the claims of a vendor's model card against a run.

    Parameters
    ----------
    card : path
        A card in Markdown, or claims written out in a `.toml` file.
    run : path
        A folder that an audit wrote, or a workspace for its latest run.
    detector : str, optional
        Which of the run's detectors. It is needed if there are several.
    report : bool
        Add the result to the run and its documents, unless the run is signed off.
    draft : path, optional
        Write the claims as they were read to this new `.toml` file, to confirm and then check in
        place of the card. A reading stays unconfirmed until its line `unconfirmed` is deleted.
        The run is then left as it is.
    llm : str, optional
        The address of an OpenAI-compatible API, to suggest readings for sentences that the rules do
        not understand. Only some of those are sent, and only if they have exactly one figure. A key
        is taken from the variable `EVENFACE_LLM_KEY`.
    llm_model : str, optional
        The name of the model there.

    Returns
    -------
    ClaimCheck
        Each claim, as supported, contradicted or not checkable. A reading that other words could
        narrow is not checkable, and `if_confirmed` has the verdict that it would get. The check
        has `passed` if something was checked, and the audit disagrees with no claim or reading.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("card.md").write_text("False positive rates do not differ by race.")
    >>> evenface.claims("card.md", "run", report=False).claims[0].verdict
    'contradicted'
    """
    if llm_model and not llm:
        raise InputError("--llm-model needs the address of its API. Give that with --llm.")
    path = Path(card)
    opened = load_run(run)
    record = opened.record
    written_out = path.suffix.lower() == ".toml"
    text = "" if written_out else read_text(path)
    named = [name for name in find_model_names(text) if name in (d.name for d in record.detectors)]
    audited = choose_detector(opened, detector or next(iter(named), None))
    quotes, settled = check_quotes(text, record, audited)
    reader = ClaimReader(
        record.overview,
        names=[*find_model_names(text), audited.name],
        dataset=record.provenance.dataset,
        knows_its_name=calls_itself_by_name(text),
    )
    made: Sequence[Claim | Unread] = (
        _read_claim_file(path) if written_out else list(read_card_claims(text, reader, settled))
    )
    if llm:
        model = LanguageModel(llm, llm_model)
        made = [model.read(each, reader) if isinstance(each, Unread) else each for each in made]
    if draft is not None:
        _write_draft(Path(draft), made)
    judge = ClaimJudge(opened.study(), audited, record.provenance.dataset)
    found = ClaimCheck(detector=audited.name, claims=quotes + judge.check(made))
    if report and draft is None and not settled:  # Our own card is no vendor's claim.
        add_to_documents(opened, FollowUps(claims={audited.name: found}))
    return found


def _write_draft(path: Path, made: Sequence[Claim | Unread]) -> None:
    if path.suffix.lower() != ".toml" or path.exists():
        raise InputError(f"The draft {path} must be a new file, with a name that ends in .toml.")
    read = [claim for claim in made if isinstance(claim, Claim)]
    unread = [claim for claim in made if isinstance(claim, Unread)]
    try:
        path.write_text(render_toml("claims.toml", read=read, unread=unread), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def _read_claim_file(path: Path) -> list[Claim]:
    def completed(claim: Claim) -> Claim:
        stated = claim.model_dump(
            exclude_none=True, include={"measure", "attribute", "group", *RELATIONS}
        )
        attribute = claim.attribute and intersection_name(
            *map(normalise_column_name, claim.attribute.split("&"))
        )
        text = claim.text or ", ".join(f"{key} = {value}" for key, value in stated.items())
        return replaced(claim, text=text, attribute=attribute, read_by="rules")

    return list(map(completed, validate_settings(ClaimFile, read_toml(path), str(path)).claims))
