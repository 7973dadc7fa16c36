"""The words in which cards make claims, as patterns over lower-case text. Earlier ones win."""

FAKES = (
    r"(?:deep ?)?fakes|deep ?fake(?= (?:video|clip|image|attempt|attack))|(?<=\d of )deep ?fake"
    r"|fake(?! detect)|manipulated|forged|forgeries|synthetic|ai[ -]generated|spoofs|doctored"
)
REALS = r"real(?![ -](?:time|world|life))|genuine|authentic|legitimate|unaltered|bona fide|honest"

_WRONGLY = r"(?:wrongly|falsely|incorrectly|mistakenly|erroneously)"
_ABBREVIATED = r"(?= *(?:[:=<>≤≥)\d]|(?:is|of|was|under|below) +(?:just |only |under |below )?\d))"

MEASURES = {
    "no_answer": r"no[ -]answers?|abstention|abstains|unscored",
    # As in biometrics, it is a fake that is falsely accepted.
    "fpr": r"false[ -](?:positive|alarm|alert|flag|accusation|reject(?:ion)?)s?|fprs?|frr|bpcer",
    "fnr": rf"false[ -](?:negative|accept(?:ance)?)s?|fnrs?|(?<!so )far{_ABBREVIATED}|apcer"
    r"|miss rates?",
    "tpr": r"true[ -]positives?|tprs?|recall|sensitivity|(?:detection|catch|hit) rates?",
    "tnr": r"true[ -]negatives?|tnrs?|specificity",
    "auc": r"(?:roc[ -])?auc(?:[ -]roc)?|auroc|area under the (?:roc )?curve",
    "balanced_accuracy": r"balanced accuracy",
    "error_rate": r"(?<!equal )error rates?|misclassification rates?",
    "accuracy": r"accura(?:cy|cies|te)|acc",
    "npv": r"npv|negative predictive value",
    "precision": r"(?<!average )precision|ppv|positive predictive value",
    "f1": r"f1(?:[ -]scores?)?|f[ -](?:score|measure)",
}

_JUDGES = r"(?:identif|classif|label|recogni|judg|verif)\w*"
_ANSWER = r"(?:answer|verdict|call|decision|result)s?"
EVENTS = {
    "fpr": rf"{_WRONGLY} (?:flag|accus|reject|block)\w*",
    "fnr": rf"miss(?:es|ed|ing)?|overlook\w*|{_WRONGLY} (?:accept|pass|clear)\w*"
    r"|fail\w* to (?:flag|detect|catch|spot|identify)",
    "wrong": rf"mis(?:classif|label|identif|judg)\w*|{_WRONGLY} {_JUDGES}|wrong(?: {_ANSWER})?"
    r"|answer wrong|makes (?:an? )?(?:mistake|error)s?|errs",
    "right": rf"correctly {_JUDGES}|{_JUDGES} correctly|(?:right|correct)(?: {_ANSWER})?",
    "escaped": r"(?:slip|get|sneak|let|make)\w* (?:it )?(?:through|past|by)|undetected|unnoticed"
    r"|fools?|(?:evade|escape|bypass)e?s?(?: detection)?",
    "flagged": r"flag(?:s|ged|ging)?|(?:reject|block)(?:s|ed|ing)?|turned away",
    "caught": r"catch(?:es|ing)?|caught|(?:detect|intercept)(?:s|ed|ing)?|spot(?:s|ted|ting)?"
    r"|stop(?:s|ped|ping)?|identif(?:y|ying|ie[sd])|finds?|(?:expos|recogni[sz])(?:e[sd]?|ing)"
    r"|picks up",
    "passed": r"pass(?:es|ed|ing)?|accept(?:s|ed|ing)?|clear(?:s|ed|ing)|approve[sd]?",
}
"""Patterns for what happens to a video. With the kind of video, an event names a measure."""

WITHIN_CLASS: dict[str | None, dict[str | None, str]] = {
    "real": {
        **dict.fromkeys(("accuracy", "tnr", "passed", "right"), "tnr"),
        **dict.fromkeys(("fpr", "flagged", "wrong", "error_rate"), "fpr"),
        **{"precision": "npv", "f1": "f1_real"},
    },
    "fake": {
        **dict.fromkeys(("accuracy", "tpr", "flagged", "caught", "right"), "tpr"),
        **dict.fromkeys(("fnr", "passed", "escaped", "wrong", "error_rate"), "fnr"),
        **{"precision": "precision", "f1": "f1"},
    },
    None: {**{name: name for name in MEASURES}, "right": "accuracy", "wrong": "error_rate"},
}
"""What a measure or an event is when it is said of one kind of video. Other pairs mean nothing."""

_BELOW = r"(?:less|fewer|lower) than|under|below|south of|sub-|<=?|≤"
_ABOVE = r"(?:more|higher|greater) than|above|over|(?:exceed|surpass)\w*|tops|(?:north|upwards) of"
_NEVER = r"(?:no|not(?= \w+ than)|never(?: \w+)?|(?:do|does)(?: not|n't)(?: \w+)?)"
_BEFORE = r"(?= ?(?:an? |just |B+ )?F|(?<=mum|tee|ees|eed) (?:an? )?M)"
BOUNDS = (
    ("about", rf"(?:about|around|roughly|approximately|near(?:ly)?|almost|close to|~|≈){_BEFORE}"),
    ("at_least", rf"{_NEVER} (?:{_BELOW}){_BEFORE}"),
    ("at_most", rf"(?:{_NEVER} (?:{_ABOVE})|{_BELOW}|not even|at most|maximum(?: of)?){_BEFORE}"),
    ("at_least", rf"(?:{_ABOVE}|at least|minimum(?: of)?|in excess of|>=?|≥){_BEFORE}"),
    ("or_better", rf"(?:better than|no worse than|guarantee[sd]?){_BEFORE}|or better"),
    ("within", rf"within{_BEFORE}"),
    ("at_most", r"or (?:less|lower|fewer|below)|(?<=[FM] )at most"),
    ("at_least", r"or (?:more|higher|above)|(?<=F)(?: ?\+|.plus)"),
)
ERRORS = ("fpr", "fnr", "error_rate", "no_answer")
"""The measures of which less is better."""

_COMPLIES = r"(?:compl(?:y|ies|iant)|conforms?) (?:with|to)|satisf(?:y|ies)|meets?|pass(?:es)?"
PARTS = {
    "T": {"*": r"(?:all|every|each|any|across|between) (?:the )?(?:demographic|(?:sub)?group)s?"},
    "O": {"overall": r"overall|in total|everyone"},
    "F": {"four_fifths": rf"(?:{_COMPLIES}) (?:the )?(?:eeoc\S* )?fourfifths|fourfifths compliant"},
    "M": MEASURES,
    "E": EVENTS,
    "K": {"real": REALS, "fake": FAKES},
}
"""The patterns of each mark, by what they stand for."""

NO_BIAS = (
    r"(?:no|zero) (?:statistically )?(?:significant |measurable |meaningful |detectable )?"
    r"(?:differences?|gaps?|disparit(?:y|ies)|bias(?:es)?)|unbiased|not biased"
    r"|free (?:of|from) bias|bias-free|without bias"
)
NO_GAP = (
    r"(?:do|does)(?: not|n't) (?:significantly )?(?:differ|vary|depend)|just as|no more likely"
    r"|equally(?: well)?|equal|the same|identical|consistent(?:ly)?|regardless|fair(?:ly)?|parity"
)
GAP = r"differ(?:s|ences?)?|var(?:y|ies|iation)|spread|gaps?|disparit(?:y|ies)"
BIAS = r"bias\w*|unbiased|is fair(?! *$)|fairly|parity|disparit\w+"
"""The only words that make a claim about every gap when no measure or group is named."""

FIGURE = (
    r"(?<![\w.])(?<!\d,)(?:(?P<one>\d{1,9}) in (?P<many>\d{1,9})|(?P<digits>\d*\.\d+|\d+)"
    r"(?: ?(?P<unit>%(?: points?)?|per ?cent(?:age points?)?|points?|pp))?)"
    r"(?!\w|[.,]\d| (?:seconds?|m?s)\b)"
)

SYNONYMS = (
    ("female", "woman", "women", "f"),
    ("male", "man", "men", "m"),
    ("race", "ethnicity", "ethnicities", "racial", "ethnic"),
    ("gender", "sex", "sexes"),
    ("skin tone", "skin type", "skin color", "skin colour"),
    ("dark", "darker"),
    ("light", "lighter"),
)

WHERE = {
    ("dataset", "DFDC preview"): r"dfdc[ -]preview",
    ("dataset", "DFDC"): r"dfdc|deepfake detection challenge",
    ("dataset", "FaceForensics++"): r"faceforensics(?:\+\+)?|ff\+\+",
    ("dataset", "Celeb-DF v2"): r"celeb[ -]?df(?:[ -]?v2)?",
    ("split", "train"): r"training(?= (?:set|split|videos|data))|train",
    ("split", "test"): r"test",
    ("split", "validation"): r"validation",
    ("role", "face"): r"by face",
    ("role", "body"): r"by body",
}

CLAIM_WORDS = (
    r"bias\w*|unbiased|fair(?:ly|ness)?|parity|disparit\w+|discriminat\w+|regardless|equally|robust"
    r"|outperform\w*|state[ -]of[ -]the[ -]art|reliabl\w+|fourfifths"
    r"|[\d.]+ ?(?:%|per ?cent)|\d+ in \d+|no (?:\w+ ){0,2}(?:difference|gap)s?"
)
JUDGEMENTS = r"\d+|high\w*|low\w*|never|always|all|every|no|zero|(?:more|less) often"
OTHER_MEASURES = (
    r"precision|eer|errors?|loss|map|ap|perform\w*|works?|detect(?:s|ed|ion)|catch\w*|caught"
    r"|flag\w*|results|miss(?:es|ed)"
)

INTERVAL = (
    r"(?:[(\[] *(?:9\d ?% *(?:ci|confidence interval|interval)[:,]? *)?|9\d ?% ci:? *)"
    r"≈?(?P<low>\d*\.?\d+)%? ?(?:-|\u2013|to|, ) ?(?P<high>\d*\.?\d+)%?[)\]]?"
    r"|(?:±|\+/-) *(?P<margin>\d*\.?\d+)(?: ?%| points?)?"
)
"""An interval that the vendor gives beside a figure."""
