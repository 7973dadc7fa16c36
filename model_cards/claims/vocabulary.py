"""The words in which cards make claims, as patterns over lower-case text. Earlier ones win."""

from audit.inputs.policy import RateName

FAKES = r"(?:deep ?)?fakes|deep ?fake(?= (?:video|clip|image))|fake|manipulated"
REALS = r"real|genuine|authentic"
NO_CLASS = rf"fake detect\w+|as (?:a )?(?:{FAKES}|{REALS})|(?:{REALS}) (?:and|or) (?:{FAKES})"

MEASURES: dict[RateName, str] = {
    "no_answer": r"no[ -]answers?|abstention|abstains|unscored",
    "fpr": r"false[ -](?:positive|alarm)s?|fprs?|(?:wrongly|falsely|incorrectly) (?:flag|accus)\w*"
    rf"|flags?(?=.* of (?:{REALS}))",
    "fnr": r"false[ -]negatives?|fnrs?|miss(?:es|ed)?",
    "tpr": rf"true[ -]positives?|tprs?|recall|sensitivity|detection rates?"
    rf"|(?:catch(?:es)?|detects?|flags?)(?=.* of (?:all |\d+ )?(?:{FAKES}))",
    "tnr": r"true[ -]negatives?|tnrs?|specificity",
    "auc": r"(?:roc[ -])?auc(?:[ -]roc)?|auroc|area under the (?:roc )?curve",
    "accuracy": r"accura(?:cy|cies|te)|acc",
    "precision": r"precision",
}

WITHIN_CLASS: dict[str, dict[str | None, RateName]] = {
    "real": {"accuracy": "tnr", "tnr": "tnr", "fpr": "fpr"},
    "fake": {"accuracy": "tpr", "tpr": "tpr", "fnr": "fnr", "precision": "precision"},
}
"""What a measure is when it is said of one kind of video. Other pairs mean nothing."""

BOUNDS = {
    "at_most": r"(?:no|not|never) (?:more|higher|greater) than|(?:does not|do not|never) exceeds?"
    r"|at most|(?:less|fewer|lower) than|under|below|or (?:less|lower)|<=?|≤",
    "at_least": r"(?:no|not|never) (?:less|fewer|lower) than|at least|(?:more|higher|greater) than"
    r"|above|over|exceed(?:s|ing)?|or (?:more|higher)|>=?|≥|\+",
}
NEGATED_BOUND = r"(?:no|not|never) (?:less|fewer|lower) than"

NO_GAP = (
    r"(?:do|does) not (?:significantly )?(?:differ|vary|depend)|(?:don|doesn)'t (?:differ|vary)"
    r"|no (?:significant |measurable )?(?:differences?|gaps?|disparit(?:y|ies)|bias(?:es)?)"
    r"|equally(?: well)?|equal|the same|identical|consistent(?:ly)?|regardless|unbiased|not biased"
    r"|free (?:of|from) bias|fair(?:ly)?|parity"
)
GAP = r"differ(?:s|ences?)?|var(?:y|ies)|gaps?|disparit(?:y|ies)"

NUMBER = (
    r"(?<![\w.])(?:(?P<one>\d+) (?:in|out of) (?P<many>\d[\d,]*)"
    r"|(?P<digits>\d*\.\d+|\d+)(?: ?(?P<percent>%|per ?cent(?:age points?)?|points?|pp))?)(?![\w])"
)

EVERY_GROUP = (
    r"(?:all|every|each|any|across) (?:the )?(?:demographics?(?: groups?)?|(?:sub)?groups?)"
)
OVERALL = r"overall|in total|everyone"

SYNONYMS = (
    ("female", "woman", "women", "f"),
    ("male", "man", "men", "m"),
    ("race", "ethnicity", "ethnicities", "racial", "ethnic"),
    ("gender", "sex", "sexes"),
    ("skin tone", "skin type", "skin color", "skin colour"),
    ("dark", "darker"),
    ("light", "lighter"),
)

DATASETS = {
    "DFDC preview": r"dfdc[ -]preview",
    "DFDC": r"dfdc|deepfake detection challenge",
    "FaceForensics++": r"faceforensics(?:\+\+)?|ff\+\+",
    "Celeb-DF v2": r"celeb[ -]?df(?:[ -]?v2)?",
}

_FILLER = """
a about achieve achieved achieves across all also among an and any approximately are around as at
attains average be been benchmark between both by class classifier clips data dataset deepfake
delivers demographic detection detector different each evaluation every exhibits face faces for
found from gets gives group groups has have having held-out in individuals internal is it its just
keeps maintains mean measured metric model observed of on only or our ours people perceived
performance performs rate rates reaches remain remains result results roughly score scores set
show showed shows skin skinned split stay stays subjects system than that the their there this to
users value versus video videos vs was we were with works
"""
FILLER = frozenset(_FILLER.split())
"""Words that cannot change what is claimed. Any other that is left over stops the reading."""

CLAIM_WORDS = (
    r"bias\w*|unbiased|fair(?:ly|ness)?|parity|disparit\w+|discriminat\w+|regardless|equally|robust"
    r"|outperform\w*|state[ -]of[ -]the[ -]art|reliabl\w+"
)
ACTIONS = r"perform\w*|works?|detect(?:s|ed|ion)|catch\w*|caught|flag\w*|results"
JUDGEMENTS = r"high\w*|low\w*|never|always|all|every|no|zero|(?:more|less) often"
OTHER_MEASURES = r"f1|f-score|eer|error|errors|loss|map|ap"
COUNTS = (
    r"n|count|size|samples?|support|people|subjects?|videos?|clips?|images?|real|fake|date|version"
)
"""Headers of table columns that hold no claim."""

BIAS = r"bias\w*|unbiased|is fair(?! *$)|fairly|parity|disparit\w+"
"""Without a measure or a group, only these speak of every gap."""

QUALIFIERS = (
    r"(?:on|under|with|without|for|in|at|after) +\w+|compress\w+|previous|older|earlier|baselines?"
    r"|competitors?|v\d+|\w+ (?:subjects|people|faces|speakers)|(?:low|high)[ -]\w+"
)
"""In a heading, these may narrow what the figures under it are of."""

INTERVAL = (
    r"[(\[] *(?:\d+ ?% *(?:ci|confidence interval|interval):? *)?"
    r"[≈\d.,% ]+(?:-|\u2013|to|,)[\d.,% ]+[)\]]"
    r"|(?:±|\+/-) *[\d.,]+ ?%?"
)
"""The vendor's own, beside a figure."""
