"""The words in which cards make claims, as patterns over lower-case text. Earlier ones win."""

from model_cards.claims.claim import Rate

_FAKES = r"(?:deep ?)?fakes?(?: videos)?"
_REALS = r"(?:real|genuine|authentic)(?: videos| clips)?"

MEASURES: dict[Rate, str] = {
    "no_answer": r"no[ -]answers?|abstention|abstains|unscored",
    "fpr": r"false[ -](?:positive|alarm)s?|fprs?|(?:wrongly|falsely|incorrectly) (?:flag|accus)\w*"
    rf"|flags?(?=.* of {_REALS})",
    "fnr": r"false[ -]negatives?|fnrs?|miss(?:es|ed)?",
    "tpr": rf"true[ -]positives?|tprs?|recall|sensitivity|detection rates?"
    rf"|(?:catch(?:es)?|detects?|flags?)(?=.* of (?:all )?{_FAKES})",
    "tnr": r"true[ -]negatives?|tnrs?|specificity",
    "auc": r"(?:roc[ -])?auc(?:[ -]roc)?|auroc|area under the (?:roc )?curve",
    "accuracy": r"accura(?:cy|cies|te)|acc",
    "precision": r"precision",
}

BOUNDS = {
    "at_most": r"(?:no|not|never) (?:more|higher|greater) than|(?:does not|do not|never) exceeds?"
    r"|at most|(?:less|fewer|lower) than|under|below|or (?:less|lower)|<=?|≤",
    "at_least": r"(?:no|not|never) (?:less|fewer|lower) than|at least|(?:more|higher|greater) than"
    r"|above|over|exceed(?:s|ing)?|or (?:more|higher)|>=?|≥",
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
    r"(?<![\w.])(?:(?P<one>\d+) in (?P<many>\d[\d,]*)"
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
attains average be been benchmark between both by classifier clips data dataset deepfake deepfakes
delivers demographic detector different each evaluation every exhibits face faces fake fakes for
from genuine gets gives group groups has have having held-out in individuals internal is it its
just keeps maintains mean measured metric model of on only our people perceived performance
performs rate rates reaches real remain remains result results roughly score scores set show
showed shows skin skinned split stay stays subjects system than that the their there this to users
value video videos was we were with works
"""
FILLER = frozenset(_FILLER.split())
"""Words that cannot change what is claimed. Any other that is left over stops the reading."""

CLAIM_WORDS = (
    r"bias\w*|unbiased|fair(?:ly|ness)?|parity|disparit\w+|discriminat\w+|regardless|equally|robust"
    r"|outperform\w*|state[ -]of[ -]the[ -]art|reliabl\w+"
)
OTHER_MEASURES = r"f1|f-score|eer|error|errors|loss|map|ap"
COUNTS = (
    r"n|count|size|samples?|support|people|subjects?|videos?|clips?|images?|real|fake|date|version"
)
"""Headers of table columns that hold no claim."""
