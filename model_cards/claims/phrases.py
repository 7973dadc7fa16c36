"""Reading claims out of a phrase: its measure, its figure, their relation, and whose it is."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from audit.inputs.data import UNKNOWN
from audit.inputs.groups import intersection_name
from audit.record.dataset import Overview
from model_cards.claims import doubts
from model_cards.claims import vocabulary as words
from model_cards.claims.claim import Claim, Unread
from model_cards.claims.marked import Marked, Span
from model_cards.claims.paraphrases import fold, paraphrase

Stated = dict[str, Any]

LONGEST = 1000
"""The most characters in a phrase. Some patterns take cubic time."""


class Unclear(Exception):
    """The clause has no likely reading. The message says why."""


class Figure(NamedTuple):
    value: float
    rounding: float
    unit: str


@dataclass(frozen=True)
class ClaimReader:
    overview: Overview
    names: Sequence[str] = ()
    """The detector's names, which a sentence may use for its subject."""
    dataset: str | None = None
    """The known data set that was audited."""
    knows_its_name: bool = False
    """The card calls its detector by one of `names`, so any other name may be a rival's."""

    def claims_in(
        self, phrase: str, shown: str | None = None, context: str = ""
    ) -> list[Claim | Unread]:
        """Read the claims in a phrase. The list is empty if it does not look like a claim.

        `shown` is how it is to be quoted, and `context` the headings above it.
        """
        shown = shown or phrase
        if len(phrase) > LONGEST:
            too_long = Unread(text=shown, reason="It is too long to be one claim.")
            return [too_long] if looks_like_a_claim(fold(phrase)) else []
        text, above = self.mark(paraphrase(fold(phrase))), self.mark(fold(context))
        if not looks_like_a_claim(text.text) and not ("M" in text.left and phrase.endswith(".")):
            return []
        in_cell, named = shown != phrase.strip(), tuple(text.values("M") or above.values("M"))
        doubts.set_aside_talk(text)
        readings, unclear = self._read_clauses(text, above)
        is_label = in_cell or (not re.search("[ME]", text.left) and bool(named))
        doubts.doubt_words(text, "" if self.knows_its_name else phrase, is_label=is_label)
        doubts.doubt_headings(above)
        where = dict([*above.values("W"), *text.values("W")])
        if len(dict(text.values("W"))) < len(text.values("W")):
            text.doubts.append("It speaks of several sets of videos at once.")
        if "dataset" in where and self.dataset is None:
            text.doubts.append(f"It is of {where['dataset']}, which the audit may not be.")
        if where.get("split") == "test":
            del where["split"]  # That is whatever the audit is held to.
        doubted = [*text.doubts, *(f"Near it, {doubt}" for doubt in above.doubts)]
        about = {"text": shown, "unconfirmed": next(iter(doubted), None)} | where
        alone = not (in_cell or above.doubts or re.search("[GW]", above.left))
        unread = [Unread(text=shown, reason=why, measures=named, is_prose=alone) for why in unclear]
        return [*(Claim(**about, **stated) for stated in readings), *unread[:1]]

    def mark(self, folded: str) -> Marked:
        """Find the parts that claims are made of."""
        text = Marked(folded)
        for name in map(fold, self.names):
            if name and not looks_like_a_claim(f"{name} 1"):
                text.take(rf"(?<!our )(?<!the )(?<!\ba ){re.escape(name)}(?:'s)?(?!\w)", "S")
        for where, pattern in words.WHERE.items():
            text.take(pattern, "W", where)
        groups = dict.fromkeys(
            (attribute.name, count.group)
            for attribute in self.overview.attributes
            for count in attribute.counts
            if attribute.kind == "category" and count.group != UNKNOWN
        )
        for pair in sorted(groups, key=lambda pair: -len(pair[1])):
            # A letter or a number is a group only where the text says so.
            name = fold(pair[1])
            text.take(rf"(?:group|{_spell_name(pair[0])}) +{re.escape(name)}(?![\d.%])", "G", pair)
            if sum(fold(other) == name for _, other in groups) == 1:
                text.take(_spell_name(name), "G", pair)
        for attribute in self.overview.attributes:
            text.take(_spell_name(attribute.name), "T", attribute.name)
        for mark, patterns in words.PARTS.items():
            for name, pattern in patterns.items():
                text.take(pattern, mark, name)
        _mark_figures(text)
        return text

    def find_groups(self, phrase: str) -> list[str]:
        return [group for _, group in self.mark(fold(phrase)).values("G")]

    def find_scopes(self, text: Marked, span: Span | None = None) -> list[dict[str, str]]:
        """List the groups or attributes that a text is about. An empty one is everyone."""
        order = [attribute.name for attribute in self.overview.attributes]
        groups = sorted(text.values("G", span), key=lambda pair: order.index(pair[0]))
        if len(dict(groups)) > 1:
            if len(groups) > 2 or text.find("G+,? (?:and|or) G+"):
                text.doubts.append("It may mean these groups or their overlap.")
            else:
                groups = [tuple(intersection_name(*names) for names in zip(*groups, strict=True))]
        attributes = text.values("T", span)
        whose = [{"attribute": attribute, "group": group} for attribute, group in groups] or [
            {"attribute": name} for name in attributes if name != "*" or len(attributes) == 1
        ]
        return [*whose, {}] if text.values("O", span) else whose

    def _read_clauses(self, text: Marked, above: Marked) -> tuple[list[Stated], list[str]]:
        """Give the readings, and the reason of each clause that has none."""
        readings: list[Stated] = []
        unclear = [] if "F" in text.left else ["It gives no figure."]
        named, kinds = above.values("M"), list[str]()
        for span, nearest in _split_by_figure(text):
            clause = text.left[slice(*span)]
            acts = not text.values("M", nearest) and text.values("E", nearest)
            own = acts or text.values("M", span) or text.values("E", span)
            # “And 95% for men” takes its measure from the clause before it.
            follows = not own and (not readings or re.search("[GKOTW]", clause))
            named = own or (named if follows else [])
            kinds = text.values("K", span) or (kinds if follows else [])
            # In “it detects fakes with 98% accuracy”, the fakes are the task, and maybe no subset.
            is_task = bool(
                (kinds, named) == (["fake"], ["accuracy"])
                and re.search(r"(?:E|ing) K|K.* with ", clause)
                and not re.search("(?:on|for) K", clause)
            )
            if follows and named and not readings and re.fullmatch(r"[^G]*\.", text.left):
                text.doubts.append("It does not name its measure.")
            try:
                relation = _read_relation(text, span)
                scopes = self._choose_scopes(text, span, above, relation)
                for measure in _choose_measures(text, named, [] if is_task else kinds, relation):
                    better = "at_most" if measure in words.ERRORS else "at_least"
                    stated = {better if k == "or_better" else k: v for k, v in relation.items()}
                    stated |= {"or_measure": "tpr"} if is_task else {}
                    readings += [scope | stated | {"measure": measure} for scope in scopes or [{}]]
            except Unclear as error:
                unclear.append(str(error))
        return readings, unclear

    def _choose_scopes(
        self, text: Marked, span: Span, above: Marked, relation: Stated
    ) -> list[dict[str, str]]:
        scopes = self.find_scopes(text, span)
        if not relation.keys() & {"no_gap", "gap_at_most", "four_fifths"}:
            if "equals" in relation and re.search("across [^G]*T", text.left[slice(*span)]):
                return []  # The figure may be pooled. If it is each group's, it is everyone's too.
            implied = [scope for scope in self.find_scopes(above) if "group" in scope]
            has_groups = "G" in text.left and "no_gap" not in text.values("F")
            if not scopes and (has_groups or len(implied) > 1):
                text.doubts.append("It is not clear which group its figure is of.")
            return scopes or (implied if len(implied) == 1 else [])
        if not scopes and "no_gap" in relation and not re.search(words.BIAS, text.text):
            raise Unclear("It does not say what is compared with what.")
        # A gap is from the reference group, so that must be among the groups that are named.
        references = {a.name: a.reference for a in self.overview.attributes}
        others = [s for s in scopes if s.get("group") != references.get(s.get("attribute", ""), "")]
        if len(others) == len(scopes) > 1 and all("group" in scope for scope in scopes):
            raise Unclear("It compares groups with each other, and the audit with the reference.")
        attribute = scopes[0].get("attribute", "*") if scopes else "*"
        return [scope for scope in others if scope] or [{"attribute": attribute}]


def _mark_figures(text: Marked) -> None:
    intervals = list(re.finditer(words.INTERVAL, text.left))
    text.take(words.INTERVAL, "X")
    for found in re.finditer(words.FIGURE, text.left):
        around = f"{text.left[: found.start()]}#{text.left[found.end() :]}"
        if found["one"]:
            if re.search(r"F.*[(\[][^)]*#|#[^(]*\([\d. ]+%", around):
                continue  # Counts that only repeat a percentage.
            # “99 in 100” is rounded to the last of the hundred, and “1 in 200” is not.
            count, many = int(found["one"]), max(int(found["many"]), 1)
            figure = Figure(count / many, 0 if count == 1 else 0.5 / many, "in")
        else:
            value, places = float(found["digits"]), len(found["digits"].partition(".")[2])
            unit = found["unit"] or ("decimal" if places else "count")
            # A larger number with no unit is a percentage only as the last word on a measure.
            is_last = re.search(r"[MG][^F(]*(?<!n = )(?<!n=)#[ X]*(?:[,;]|\.?$|and )", around)
            if not (found["unit"] or (places and value < 1) or is_last):
                continue
            scale = 100 if found["unit"] or value > 1 else 1
            rounding = min(10.0**-places / scale, 0.01) / 2
            # The vendor's own interval says how exactly the figure is meant.
            for near in intervals:
                if re.fullmatch(r".[M ,(]*", text.left[found.end() - 1 : near.start()]):
                    ends = [abs(float(end) - value) for end in near.group("low", "high") if end]
                    rounding = max(rounding, max(ends or [float(near["margin"])]) / scale)
            figure = Figure(round(value / scale, 12), rounding, unit)
        if figure.value <= 1:
            text.cover(found.span(), "F", figure)
    text.take(words.NO_BIAS + ("" if "F" in text.left else f"|{words.NO_GAP}"), "F", "no_gap")
    text.take(words.GAP, "D", "gap")
    for name, pattern in words.BOUNDS:
        text.take(pattern, "B", name)


def _split_by_figure(text: Marked) -> Iterator[tuple[Span, Span]]:
    """Give each figure's clause, and the piece of it that has the figure.

    Words without a figure stay with the next one, or else with the last.
    """
    joins = r"(?:,? and|[,;]| (?:while|but|vs|versus|with|at))(?!\w)"
    pieces = text.split(rf"(?<!G){joins}|(?<=G){joins}(?! (?:and )?G+(?![G: ]*F))|(?<!A)A")
    pieces = [piece for piece in pieces if text.values("F", piece)]
    cuts = [0, *(end for _, end in pieces[:-1]), len(text.left)]
    return zip(pairwise(cuts), pieces, strict=False)


def _read_relation(text: Marked, span: Span) -> Stated:
    *others, figure = text.values("F", span)
    bounds = [name for name in text.values("B", span) if name != "about"]
    if others or len(set(bounds) - {"or_better"}) > 1:
        text.doubts.append("It gives several figures for one measure.")
    if isinstance(figure, str):
        return {figure: True}
    (value, rounding, unit), bound = figure, next(iter(bounds), "equals")
    if rounding > 0.05:
        text.doubts.append("Its figure is too vague to be held to.")
    if "about" in text.values("B", span):
        rounding = max(2 * rounding, min(value, 1 - value) / 4)
    if bound == "within" or text.values("D", span):
        if bound not in ("within", "at_most") or not re.search("[GT]", text.left):
            text.doubts.append("It may not set a limit to a gap between groups.")
        return {"gap_at_most": value}
    if re.search("count|point|pp", unit) or re.search("by [B ]*F", text.left[slice(*span)]):
        text.doubts.append("Its figure may be a count or a change, and no level.")
    return {bound: value} | ({"rounding": round(rounding, 12)} if bound == "equals" else {})


def _choose_measures(
    text: Marked, named: list[str], kinds: list[str], relation: Stated
) -> Sequence[str | None]:
    kind, share = kinds[0] if len(kinds) == 1 else None, next(iter(relation.values()))
    if "four_fifths" in relation or ("no_gap" in relation and not named):
        if kind:
            text.doubts.append(f"It may be of {kind} videos alone.")
        return [None]
    within = words.WITHIN_CLASS[kind]
    if kind == "real" and "recall" in text.text:
        within = within | {"tpr": "tnr"}
    measures = list(dict.fromkeys(within[name] for name in named if name in within))
    # A card boasts, so a high share is of videos judged rightly, and a low one of errors.
    if not measures and not 0.2 < share < 0.8 and (named == ["caught"] or (kind and not named)):
        measures = [words.WITHIN_CLASS[kind or "fake"]["right" if share > 0.5 else "wrong"]]
        text.doubts.append("It does not name its measure.")
    if not measures:
        raise Unclear("It does not name a measure that Evenface computes.")
    is_poor = share > 0.5 if measures[0] in words.ERRORS else share < 0.5
    if is_poor and not relation.keys() & {"no_gap", "gap_at_most"}:
        text.doubts.append("Its figure is worse than chance, so it may be of something else.")
    if named[1:] and not text.find("[ME]+(?: rates?)?,? (?:and|or) (?:the )?[ME]+"):
        text.doubts.append("It names several measures for one figure.")
    return measures


def looks_like_a_claim(folded: str) -> bool:
    find = Marked(folded).find
    measured = find("|".join([*words.MEASURES.values(), words.OTHER_MEASURES]))
    judged = find("|".join([words.NO_BIAS, words.NO_GAP, words.GAP, words.JUDGEMENTS]))
    return bool((measured and judged) or find(words.CLAIM_WORDS))


def _spell_name(name: str) -> str:
    alike = next((set(group) for group in words.SYNONYMS if fold(name) in group), {fold(name)})
    safe = [re.escape(s) for s in sorted(alike, key=len)[::-1] if re.search(r"[^\W\d]{2}", s)]
    return f"(?:{'|'.join(safe)})s?" if safe else "(?!)"
