"""Every hand-set constant behind a verdict. docs/methods/verdicts.md gives their reasons.

Changing one changes verdicts, so it takes a new `STATISTICS_VERSION` and `make calibration`.
"""

# The correction.

SHARES_WITH_SCORES = {"errors": 0.55, "separation": 0.3, "scores": 0.05, "others": 0.1}
SHARES_WITH_DECISIONS = {"errors": 0.75, "others": 0.25}
"""How the groups' primary gaps share alpha. The gaps of one kind share its part equally."""
SHARE_OF_SUBGROUPS = 0.3
"""The part of alpha that goes to intersections and single attacks, if the audit has any."""

# The confirmation of a gap in scores.

CONFIRM_BY_ONE_RATE = 0.75
CONFIRM_BY_BOTH_RATES = 1.25
"""The errors must lean the same way at these multiples of alpha, one-sided."""
SCORES_DIFFER = 1 / 3
"""Those levels are divided among the groups whose scores differ at this multiple of alpha."""

# Intervals.

PRIOR_PEOPLE = 5.0
"""The pooled design effect weighs as much as this many of a group's own people."""
MAX_CORRELATION = 0.95
"""A two-way covariance is not bound by the variances, and near 1 it would cancel them."""
MOST_ABSORBED = 0.9
"""The largest share of the variance that the groups' own means are taken to have absorbed."""
UNSEEN_VIDEOS = 2
"""With sampled labels, an AUC and a choice of detector leave room for so many undrawn errors."""

# The model of scores.

MOST_CROSSED_PEOPLE = 1000
"""With more, partners' effects are left out of the weights, where they no longer gain anything.
They stay in the variance."""
UNEQUAL_SPREAD_ALPHA = 0.01
LEAST_WITHIN_DF = 5
TYPICAL_PERSON_VARIANCE = 0.25
"""A guess for people's normal scores, which only weights them while the true one is estimated."""
LEAST_PERSON_SHARE = 0.02
LEAST_NOISE_SHARE = 0.2

# Strata.

LEAST_OVERLAP = 0.1
"""The share of their mix of videos that two groups must have in common."""
MOST_UNBANDED = 10
"""A number with more values than this is cut into fifths."""
MOST_REMAINING = 0.5
"""A column explains a gap if less than this share of it is left within its strata."""

# An attack that carries a gap in misses.

LEAST_CARRIED = 0.5
"""It must give more than this share of the difference between the two miss rates."""
LEAST_WIDER = 2.0
"""And the difference on it must be at least so many times that on the other attacks."""

# What a verdict must withstand.

MOST_UNNAMED = 0.2
"""Up to this share of a side's videos may name nobody, and each then counts as a person."""
FEW_PEOPLE = 30
"""With more, a group's interval rests almost wholly on its own variance."""
EVEN_WEIGHTS = 0.9
"""People have about equal shares of the videos if Kish's count is this near their number."""
VIDEOS_WORTH_A_PERSON = 4
"""The mean of so many videos of a person has half the weight of the mean of very many."""
STRICTER_FPRS = (0.1, 0.01, 0.001)
"""A pass in the false positive rate is tried again at those of these that are below its own."""

# Operating points.

COMMON_FPRS = (0.1, 0.01, 0.001)
"""By default, detectors are compared at the strictest of these that the set supports."""
CLUSTERING_FOR_THRESHOLD = 2
CLUSTERING_FOR_RATE = 5
"""A rate that sets a threshold has at least the design effect that shows at so many times that
rate: the first in the threshold's limits, and the second in its own."""
ENOUGH_FALSE_POSITIVES = 20
ENOUGH_PEOPLE_FLAGGED = 5
"""A set supports a threshold that flags so many real videos, of so many people."""
