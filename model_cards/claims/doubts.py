"""Whether the words around a claim could narrow it, or make it a claim about something else.

Markers do so wherever they stand. Any other word is judged by its place: talk in a clause of its
own, the subject's name, its verb, an adverb and praise are harmless. What is left says which
videos, when or whose, so it raises a doubt unless every evaluation uses it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from model_cards.claims.marked import Marked, Span


def _any_of(patterns: str) -> str:
    """Join patterns that are set apart by spaces. Within one, `_` stands for a space."""
    return "(?:" + "|".join(patterns.split()).replace("_", r"\x20") + ")"


_CONDITION = _any_of(r"""if unless when(?:ever)? where(?:ver)? once until provid(?:ed|ing_that)
    assum\w+ [as][so]_long given except(?:ing)? exclud\w+ ignor\w+ (?:al)?though but(?!.*[FM])
    depend(?:s|ing) subject_to only(?=_(?:[oia][nft]|for|with|those|\w+s)\b|\W*$) up_to at_best peak
    as_(?:high|low|much|many|few|little)_as ideally optim(?:al|um)\w* sometimes occasional\w*
    \w*threshold\w* \w*compress\w* \w*tun(?:ed|ing) [†‡] (?:cross|per)-\w+ \w+-level
    (?:worst|best).case""")
_PLAN = _any_of(r"""aim\w* hop(?:e|ing)\w* target\w* goals? plan(?:s|ned|ning)? roadmap future soon
    next(?![_-]gen) upcoming eventual\w* expect(?:s|ed) we_expect project(?:ed|ions?) estimated
    anticipat\w+ intend\w* striv\w+ towards? aspir\w+ ambition objective wants? wish\w* seeks?
    tr(?:y|ies|ying) on_track imagine suppos\w+ theor\w+ hypothetical\w* potential\w* possibl\w+
    (?:designed|built|meant|set|going|likely|poised|committed|yet)_to example forecast\w* predicts?
    pursu\w+ nominal\w* sets?_an?(?=_B) myth untrue promis\w+ start\w* beg[aiu]n\w*
    approach(?:es|ed) nears dream\w*""")
_ELSEWHERE = _any_of(r"""previous\w* earl(?:y|ier) old(?:er)? former\w* original\w* initial\w* prior
    first(?!-) legacy prototype predecessor beta retired used_to ago last_\w+
    (?:19|20)\d\d(?!_\w+s\b) version_\d (?<![a-z]_)v\d\S* historical\w* locally
    image_(?:model|detector) audio voice speech text lite mobile optional distilled quanti[sz]ed
    (?:small|larg|bigg|light|slow|cheap)\w*(?=_(?:model|detector|variant))""")
_OTHERS = _any_of(r"""compet\w+ rivals? (?<!each_)(?<!any_)others? (?<!one_)another their(?!_T) they
    humans? manual\w* baselines? typical traditional conventional existing commercial open-source
    most(?=_\w+s\b) vendors? industry(?!-|_lead) chance random\w* related xception\w* sa(?:ys?|id)
    (?:meso|res|efficient)net\S* claim(?:s|ed) advertis\w+ alleg\w+ reportedly \A(?:people|your)""")
_DENIAL = _any_of(r"""no not never nor neither none nobody cannot \w+n't hardly rarely seldom \?
    fail\w* lack\w* unable short doubt\w* den(?:y|ies) whether will \w+'ll would could should may
    might must shall can(?=_[a-z]+_[BF]) need\w* requir\w+ demand\w* recommend\w* false""")
_CHANGE = _any_of(r"""(?:improv|reduc|increas|decreas|boost|slash|rais|lower|halv|doubl|degrad)\w*
    (?:declin|rang|cut(?!ting-)|gain|los[est]|(?<!-)drop|f[ae]ll)\w* r[io]s(?:e|es|en|ing) adds?
    (?:up|down)(?=_(?:by|from|[BF])) more less fewer higher better worse extra additional relative
    beats? trails? outperform\w* costs?""")
_MARKERS = {
    _CONDITION: "may be a condition",
    _PLAN: "may make it a hope or an example",
    _ELSEWHERE: "may mean another version or product",
    _OTHERS: "may make it somebody else's figure",
    _DENIAL: "may mean that it is not asserted",
    _CHANGE: "may make its figure a change or a comparison",
}

_PEOPLE = "(?:people|users?|customers?|subjects|individuals|speakers|participants)"
_VIDEOS = "(?:videos?|clips?|footage|uploads?|content|media|images?|selfies?|samples?|recordings)"
_LOOKALIKES = _any_of(rf"""(?:is|are|was|were|be)_(?:\w+ly_)?(?:an?_)?K+ F+_of_(?:the_|our_|all_)?M+
    F+_(?:(?:is|are|were)_(?:of_)?)?[GK]+ (?:between|from)_[BF]+ E+_F+_M+
    \d[\d.]*_?(?:[\u2013-]|to|and|or)_?F+ F+_or_so (?<![KG]_){_PEOPLE}_E+ by_{_PEOPLE} M+_E+_F+
    (?:K+|{_VIDEOS})_(?:that|which|who|(?:we|it|our_\w+|S+)_[EM]+) E+_(?:an?_|the_)?(?:faces?|T+)
    (?:G+|{_PEOPLE})_(?:over|under)_\d+ (?:data|set)_(?:is|has)_F+ F+_(?:is|means)_F+
    F.*_at_(?:an?_)?[BF_]*M+ at_(?:an?_)?[BF_]*M.*F.*M+ (?:an?|average)_(?:detector|model|system)
    F+_of_(?:our_)?{_PEOPLE}_\w+_M+ face_detection on_\d+_of against_attacks""")
"""A claim's words, in an order that makes the figure one of something else."""

_PREPOSITION = _any_of("""on in for with at under against among across from of by over using during
    after before without via according""")
_TESTED = "(?:tested|evaluated|measured|benchmarked|validated|run|applied|based|obtained)"
_TESTS = r"(?:(?:test|benchmark)(?:s|ing)?|(?:evaluation|audit|trial|result|experiment)s?|study)"
_DETECTOR = _any_of("""detector model system engine classifier algorithm tool platform product
    service solution software technology api network ai pipeline scanner checkpoint release
    version""")
_PRAISE = _any_of(r"""[a-z]+(?:[ai]ble|ive|ous|[ae]nt|less|ful|ary|ior)
    un(?:match|rival+|parallel|precedent|surpass)ed state-of-the-art
    [a-z-]+-(?:(?:lead|beat|winn|break|popp|dropp|sett)ing|zero)
    [a-z-]+-(?:class|grade|best|solid|perfect|edge|notch|tier|low|high|bottom)
    [a-z-]+-(?:thin|powered|ready|tested|fast|gen\w*)
    (?:outstand|stunn|stagger|amaz|astonish|astound|lead|groundbreak|strik)ing exceptional superb
    phenomenal minimal stellar fantastic advanced patented trusted sophisticated forensic verified
    proven great best high low top solid strong robust tiny small slim elite perfect fast smart new
    pinpoint record flagship""")
_ACHIEVES = _any_of("""achiev reach attain deliver maintain remain stay stand sit hit hold keep show
    boast offer scor report record post perform work provid exhibit demonstrat""")
_COUNT = _any_of(rf"""\d[\d,]*(?:_?/_?|_of_|_in_)\d[\d,]* (?:n_?=_?|table_)\d[\d,]* \d[\d,]*_errors
    \d+,\d{{3}} \d[\d,.]*[km+]?(?=_(?:[\w-]+_){{0,2}}(?:{_VIDEOS}|{_PEOPLE}|faces|[KGE]|\(F))""")
"""A number of videos or people. Any other number may be an age, a setting or a version."""
_GENERAL = _any_of(rf"""{_COUNT} {_PREPOSITION} {_TESTED} {_TESTS} {_DETECTOR} {_PEOPLE} {_VIDEOS}
    an? the (?:thousand|million|hundred)s? this that these its our your their all any each every
    both and or while versus vs to as than between is are was were be been being has have had does
    there which we it you s n just only mere also still now today ever always so because since very
    quite share proportion percentage saw measure announce neural deep learning well respect
    benefits? classes files examples instances classifie[sd] however moreover furthermore indeed
    plus alike rates? scores? metrics? values? mean averag\w+ total performance detection outcomes
    times? cases ones faces? attacks attempts groups? class demographic skin skinned perceived
    different(?=_[GT]|_demo) other one_another deep_?fakes? fake classification data(?:set)?s? sets?
    split held-out hold-?out own(?=_{_DETECTOR}) independent third-party rigorous extensive
    large(?:-scale)? diverse balanced full entire final latest current recent whole headline
    following (?:able|manages|continues|proven)_to \w+_to(?=_(?:report|announce|share)) board
    regardless whatever see table key bottom_line news good {_ACHIEVES}(?:e?[sd]?|t?ing|n)
    (?:yield|observ|confirm|occur|enjoy|experienc)\w* gets? got gives? go(?:es)? kept held stood
    found comes? came expect rest_assured highlights?""")
_IDIOMS = _any_of(r"""in_(?:real[_-]time|short|fact|summary|a_nutshell)
    in_(?:\w+_){0,3}(?:milli)?seconds? (?:right_)?out_of_the_box before_they_\w[a-z_]+
    at_(?:scale|the_door) with_a_single_api_call
    (?:that_)?(?:it|we)_(?:see|encounter|analy[sz]e|process|scan|screen|check)e?s? no_matter
    more_than(?=_\d) from_day_one make_no_mistake (?:can_)?(?:count|rely)_on pride_ourselves_on""")
"""Phrases that open like a condition, and are none."""

_CLAUSES = (
    r"[,;:(\u2013\u2014]| - |(?<=\))| (?:and|so(?= (?:you|we|that))|while|but|because|which)\b"
    r"| thanks|(?<!K)(?<!videos)(?<!clips) that\b"
    r"|(?<=[MF]) (?:you|to [a-z]|(?:make|mean|give|let|put|keep)s\b)"
)
_CREDENTIALS = _any_of(r"""unlike whether (?:trusted|powered|ready|backed|used|chosen|driven)_by
    built designed engineered trained(?!_only) developed drawing building leveraging""")
_CONSEQUENCE = r"(?:so|(?:which |that )?(?:mean|mak|giv|let|put|keep)\w*|you|to)\b"


def set_aside_talk(phrase: Marked) -> None:
    """Cover the clauses that only lead in or sell, and note the doubts that they raise."""
    phrase.take(_IDIOMS, "X")
    for start, end in phrase.split(_CLAUSES):
        before, clause, after = phrase.left[:start], phrase.left[start:end], phrase.left[end:]
        body = re.sub(r"^\W*(?:(?:and|but|even|as) )*", "", clause)
        follows = "F" in before
        goes_on = follows and before.endswith("A") and re.match(" [a-z]", clause)
        sells = follows and re.match(_CONSEQUENCE, body)
        if "F" in clause or not (goes_on or sells or _stands_apart(before, clause, body, after)):
            continue
        # The looser a clause hangs on the claim, the less can narrow it from there.
        if sells or goes_on or re.match(_CREDENTIALS, body):
            markers, signs = [_CONDITION, _PLAN], f"G|{_TESTED} {_PREPOSITION}"
        elif follows:
            markers = [_CONDITION, _PLAN, _ELSEWHERE, *([] if "with no" in body else [_DENIAL])]
            signs = rf"[GW]|{_VIDEOS}|faces|{_TESTED}|holds|applies|sa(?:y|id)|claim"
        else:
            markers = [_CONDITION, _PLAN, _ELSEWHERE, _OTHERS, _DENIAL]
            signs = rf"[GW]|{_VIDEOS}|\bon\b|^(?:\w+ed|\w+ing|left|fed|shown|held|set) "
        doubt_markers(phrase, markers, (start, end))
        if re.search(signs, body):
            phrase.doubt((start, end))
        phrase.cover((start, end), "A")


def _stands_apart(before: str, clause: str, body: str, after: str) -> bool:
    """Whether a clause without a figure is no part of the claim, nor a label of it."""
    is_lead_in = "F" not in before and re.match(r", (?!F)| that", after)
    return not (
        "(" in clause
        or re.match(rf"(?:{_PREPOSITION}(?! no )|{_TESTED})\b", body)
        or len(re.findall(r"\w+", clause)) < (2 if is_lead_in else 3)
        or not re.sub(rf"\b{_GENERAL}\b|[^a-z]", "", clause)
        # It has the measure, or the subject, that the figure's own clause lacks.
        or (re.search("[ME]", clause) and re.match(r"[^MEF]*F+[^ME]*?(?:[,;)]| and|$)", after))
        or (not before and re.match(r"(?:,[^,]+,|\(.*\)) (?:E|[a-z]+s |had )", after))
    )


def doubt_markers(
    phrase: Marked, markers: Iterable[str] = _MARKERS, within: Span | None = None
) -> None:
    for pattern in markers:
        for span in phrase.find(pattern):
            if within is None or span[0] in range(*within):
                phrase.doubt(span, _MARKERS[pattern])


def doubt_words(phrase: Marked, cased: str = "", *, is_label: bool) -> None:
    """Note the doubts that a claim's own clauses raise. In a label, any word says whose it is.

    The capitalised words of `cased` may be the detector's name.
    """
    doubt_markers(phrase)
    for span in phrase.find(_LOOKALIKES):
        phrase.doubt(span, "may make its figure one of something else")
    if not is_label:
        common = rf"(?i:{_GENERAL})|.[a-z-]*(?:ing|ion|ed|ness|[^aiuos]s)"
        names = {n for n in re.findall(r"\b[A-Z][\w-]*", cased) if not re.fullmatch(common, n)}
        names |= set(re.findall(r"(?<=[a-z] )[A-Z][\w-]*", cased))  # No first word of a sentence.
        _cover_harmless(phrase, f"(?:{'|'.join(sorted(names)).casefold() or '(?!)'})")
    _doubt_unknown(phrase, [(0, len(phrase.left))])


def doubt_headings(context: Marked) -> None:
    """Note the doubts that headings raise, by a marker, a preposition or a sort of video."""
    doubt_markers(context, [_CONDITION, _PLAN, _ELSEWHERE, _OTHERS])
    sort = rf"[\w-]+ (?:{_VIDEOS}|{_PEOPLE}|faces|[KG]+|(?:data)?set)"
    spans = context.find(rf"{_PREPOSITION} [^;:,.]+|{sort}|\(.*?\)")
    _doubt_unknown(context, [*spans, *context.find(r"[^;]*G[^;]*\.")])


def sets_the_scene(sentence: str, *, is_doubted: bool) -> bool:
    """Whether a sentence may say on what, or of whom, its neighbours' figures were measured."""
    figures = r"(?:this|these|all) (?:figure|number|result|hold|appl)\w*"
    whose = rf"(?:{_OTHERS}|{_ELSEWHERE}) (?:\w+ )?{_DETECTOR}s?"
    opens = rf"|^(?:{_PREPOSITION}|{_CONDITION})" if is_doubted else ""
    return bool(Marked(sentence).find(rf"{_TESTED}.* (?:on|in|with)|{figures}|{whose}{opens}"))


def _cover_harmless(phrase: Marked, name: str) -> None:
    word = rf"(?!{_PREPOSITION}\b)[a-z][\w-]*"
    opening = r"(?:^|(?<=[,;:A\u2013\u2014])|and|that|while|because|since)\W*"
    named = rf"{name}(?: (?:{name}|{_DETECTOR}|v?\d[\d.]*)){{0,3}}"
    sort = rf"(?:(?!{_PREPOSITION}\b)(?:{_PRAISE}|{name}|{_GENERAL}|X+),? ){{0,4}}?"
    acts = rf"(?:X+ )?(?:E|is |has |{_ACHIEVES})"
    phrase.take(r"(?!elderly)[a-z-]{3,}ly(?! [KG])", "X")  # Adverbs.
    for subject in (
        rf"(?:our|(?:{named}|S+)'s) {sort}{_DETECTOR}s?(?:'s)?",
        rf"(?:the|this|S+) {sort}{_DETECTOR}(?:'s)?",
        rf"{opening}(?P<it>{named}(?:'s|(?= {acts})))",
        rf"(?:^at|^with|S+,|M+(?: rate)? of|E+(?: by)?) (?P<it>{named})(?= *(?:[,.]|is|$))",
        r"(?:we|it|^you)(?:'[a-z]+)?|ours",
    ):
        phrase.take(subject, "S")
    doer = rf"(?:S+,?|{_TESTS}|{_PEOPLE}|[GT]+(?: groups?| alike)?|F.* (?:and|while))"
    for harmless in (
        # Praise: of a figure, of a measure, as a predicate, and of the product.
        rf"(?:\Aan? |(?<=[^,;:] )(?<![io]n )an? (?:(?:{word}|X+),? )?)(?:X+ )?{word} (?=[BF])",
        rf"(?:{_PRAISE},? (?:and )?)+(?=(?:(?:deepfake|detection|O+|X+) )*[MBF])",
        rf"(?:^|(?:is|are|remains) (?:X+ )?)(?:{_PRAISE}|rare)(?=[,:]| (?:and|at|\(|perf))",
        rf"{_PRAISE} {word}(?= with an? [BFMX])",
        # A verb: after its subject, between a measure and its bound, and after the videos.
        rf"{doer}(?: X+| has| have)* (?P<it>{word}(?:s|ed))(?= (?:an? |the )?[A-Z])",
        rf"M+(?: rates?| scores?)?(?: X+)? (?P<it>{word})(?= (?:in )?(?:at|B+) )",
        rf"(?:K+|{_VIDEOS}) (?P<it>{word})(?= (?:an? )?[MF])|(?:telling|distinguishing)(?= K)",
    ):
        phrase.take(harmless, "X")


def _doubt_unknown(phrase: Marked, spans: list[Span]) -> None:
    known = Marked(phrase.left)
    known.take(rf"{_GENERAL}(?![a-z-])", "X")
    for start, end in known.find(r"[^\W_A-Z][^\sA-Z,;:()]*(?: [^\W_A-Z][^\sA-Z,;:()]*)*"):
        if any(first <= start < last for first, last in spans):
            phrase.doubt((start, end))
