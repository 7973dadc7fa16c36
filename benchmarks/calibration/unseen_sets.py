"""Five simulated worlds in which an audit's verdict could go wrong.

A model wrote these worlds without seeing the rule or the other worlds. Each target was set
before any audit of its world. Change neither a world nor a target.

A true rate is that of the population from which each call draws new people. How many videos a
person has is independent of how hard that person is, so the rate is the same whether videos or
people are weighted equally. Every video is in the test split.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, ndtr, ndtri

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Texts = NDArray[np.str_]


def _groups(**sizes: int) -> Texts:
    """Return each person's group, given the number of people in each."""
    return np.repeat(list(sizes), list(sizes.values()))


def _owners(counts: Ints) -> Ints:
    """Return each video's person, given the number of videos of each person."""
    return np.repeat(np.arange(len(counts), dtype=np.int64), counts)


def _chance(rate: float | Floats, effect: Floats, share: float) -> Floats:
    """Return chances of error whose mean is exactly `rate` over a standard normal `effect`.

    `share` is the part of the latent variance that the effect explains.
    """
    return np.asarray(ndtr((ndtri(rate) + np.sqrt(share) * effect) / np.sqrt(1 - share)))


def _videos(
    rng: np.random.Generator,
    people: dict[str, Texts],
    face: Ints,
    body: Ints,
    chance: Floats,
    method: str | Texts = "",
) -> pd.DataFrame:
    """Score videos, each wrongly with its own `chance`. One with no method is real."""
    fake = np.broadcast_to(np.asarray(method) != "", len(face))
    towards_error = ndtri(chance) + rng.standard_normal(len(face))
    columns = {
        "label": np.where(fake, "fake", "real"),
        "score": expit(2 * np.where(fake, -towards_error, towards_error)),
        "method": method,
    }
    for role, person in (("face", face), ("body", body)):
        columns[f"{role}_id"] = np.char.add("p", person.astype(str))
        for attribute, values in people.items():
            columns[f"{role}_{attribute}"] = values[person]
    return pd.DataFrame(columns)


def _table(*parts: pd.DataFrame) -> pd.DataFrame:
    """Join the parts and name their videos."""
    table = pd.concat(parts, ignore_index=True)
    table.insert(0, "video", np.char.add("v", np.arange(len(table)).astype(str)))
    return table.assign(split="test")


def equal_rates_borne_by_a_few(rng: np.random.Generator) -> pd.DataFrame:
    """Equal rates, with errors spread thinly in A and piled on a few people in B and C.

    Recipe: 200 people in A, 35 in B and 60 in C, each with 4 to 12 real videos and 4 to 12 fakes
    of themselves. People in A are nearly alike. In B and C, one person in 15 is hard, and gets
    94% of real videos flagged against 4% for the rest. Independently, one in 10 gets 96% of fakes
    missed against 6% for the rest. A sample with no hard person looks uniform and better than A,
    and nothing in it shows what was left out.

    Truth: in every group the false positive rate is 0.10 and the false negative rate 0.15.
    Audit: group. Target: any finding in at most 5% of audits.
    """
    group = _groups(A=200, B=35, C=60)
    size = len(group)
    parts = []
    for method, rate, hard_share, easy_rate in (("", 0.10, 1 / 15, 0.04), ("lip", 0.15, 0.1, 0.06)):
        piled = easy_rate + (rng.random(size) < hard_share) * (rate - easy_rate) / hard_share
        chance = np.where(group == "A", _chance(rate, rng.standard_normal(size), 0.05), piled)
        person = _owners(rng.integers(4, 13, size))
        parts.append(_videos(rng, {"group": group}, person, person, chance[person], method))
    return _table(*parts)


def equal_rates_with_star_donors(rng: np.random.Generator) -> pd.DataFrame:
    """Equal rates, where a few faces supply most swaps and each group has its own score shape.

    Recipe: 240 people in A, 120 in B, 60 in C and 30 in D, each a man or a woman at random, with
    1 to 5 real videos and 4 to 10 swaps on their body. The face comes from another person of the
    same group, drawn with Zipf weights of exponent 1.3, so one star gives about a third of a
    group's swaps. The face explains 45% of a swap's latent variance and the body 15%. Groups use
    the two methods in different shares, and the methods are equally hard. B's scores are squeezed
    towards 0.5 and C's are floored to tenths, which leaves ties at 0.5 and changes no flag. At
    random, 4% of videos get no answer.

    Truth: among answered videos, the false positive rate is 0.12 and the false negative rate 0.25
    in every group, gender, intersection and method, by face and by body.
    Audit: group and gender. Target: any finding in at most 5% of audits.
    """
    group = _groups(A=240, B=120, C=60, D=30)
    size = len(group)
    people = {"group": group, "gender": rng.choice(["men", "women"], size)}
    effect = rng.standard_normal(size)
    person = _owners(rng.integers(1, 6, size))
    real = _videos(rng, people, person, person, _chance(0.12, effect[person], 0.3))

    body = _owners(rng.integers(4, 11, size))
    face = body.copy()
    for name in np.unique(group):
        members = np.flatnonzero(group == name)
        weight = np.arange(1, len(members) + 1) ** -1.3
        while (unswapped := (group[body] == name) & (face == body)).any():
            face[unswapped] = rng.choice(members, unswapped.sum(), p=weight / weight.sum())
    pair = np.sqrt(0.75) * rng.standard_normal(size)[face] - np.sqrt(0.25) * effect[body]
    is_gan = rng.random(len(body)) < np.where(group[body] == "A", 0.7, 0.35)
    method = np.where(is_gan, "gan", "graphics")
    table = _table(real, _videos(rng, people, face, body, _chance(0.25, pair, 0.6), method))

    score = table["score"].to_numpy()
    score = np.where(table["face_group"] == "B", 0.5 + 0.3 * (score - 0.5), score)
    score = np.where(table["face_group"] == "C", np.floor(10 * score) / 10, score)
    return table.assign(score=np.where(rng.random(len(table)) < 0.04, np.nan, score))


def harm_to_bodies_on_one_method(rng: np.random.Generator) -> pd.DataFrame:
    """Real harm that follows the body on a rare method, and cancels out over all methods.

    Recipe: 2,500 people in each of A and B, each with 3 real videos and 5 swaps on their body
    (40,000 videos). The face is any other person's, of either group. The methods "gan", "graphics"
    and "diffusion" make 47%, 47% and 6% of swaps. Swaps on A's bodies are missed 25% of the time.
    On B's bodies, diffusion swaps are missed 40% of the time and the rest about 24%.

    Truth: B's bodies have 1.6 times A's false negative rate on diffusion. Over all methods the
    ratio is exactly 1, as is every ratio by face. The false positive rate is 0.20 in both groups.
    Audit: group. Target: cleared in at most 5% of audits.
    """
    group = _groups(A=2500, B=2500)
    size = len(group)
    people = {"group": group}
    person = _owners(np.full(size, 3))
    chance = _chance(0.20, rng.standard_normal(size)[person], 0.1)
    real = _videos(rng, people, person, person, chance)

    body = _owners(np.full(size, 5))
    face = (body + rng.integers(1, size, len(body))) % size
    method = rng.choice(["gan", "graphics", "diffusion"], len(body), p=[0.47, 0.47, 0.06])
    rate_in_b = np.where(method == "diffusion", 0.40, (0.25 - 0.06 * 0.40) / 0.94)
    rate = np.where(group[body] == "B", rate_in_b, 0.25)
    pair = (rng.standard_normal(size)[face] + rng.standard_normal(size)[body]) / np.sqrt(2)
    return _table(real, _videos(rng, people, face, body, _chance(rate, pair, 0.15), method))


def harm_to_a_thin_intersection(rng: np.random.Generator) -> pd.DataFrame:
    """Real harm to an intersection that is barely sampled, in a set that is otherwise ample.

    Recipe: A has 1,500 men and 1,500 women. B has 1,975 men and only 25 women. Everyone has 4 real
    videos and 4 fakes of themselves (40,000 videos). Real videos are flagged 20% of the time,
    except that one in five of B's women is flagged 95% of the time, as for a head covering that
    the detector has never seen.

    Truth: B's women have a false positive rate of 0.35, which is 1.75 times everyone else's. The
    ratios for all of B and for all women are 1.01. The false negative rate is 0.25 throughout.
    Audit: group and gender. Target: cleared in at most 5% of audits.
    """
    group = _groups(A=3000, B=2000)
    gender = np.repeat(["men", "women", "men", "women"], [1500, 1500, 1975, 25])
    size = len(group)
    people = {"group": group, "gender": gender}
    harmed = (group == "B") & (gender == "women") & (rng.random(size) < 0.2)
    flagged = np.where(harmed, 0.95, _chance(0.20, rng.standard_normal(size), 0.1))
    missed = _chance(0.25, rng.standard_normal(size), 0.1)
    person = _owners(np.full(size, 4))
    return _table(
        _videos(rng, people, person, person, flagged[person]),
        _videos(rng, people, person, person, missed[person], "lip"),
    )


def gap_beside_a_noisy_decoy(rng: np.random.Generator) -> pd.DataFrame:
    """A real gap in C, beside a tiny group D whose sample rate swings widely.

    Recipe: 320 people in A, 140 in B, 140 in C and 12 in D. Each has a geometric number of real
    videos (mean 4) and 1 to 5 fakes of themselves. The person explains 35% of the latent variance,
    and people who look fake to the detector have more real videos flagged and fewer fakes missed.
    C's real videos are flagged more often. At random, 3% of videos get no answer.

    Truth: among answered videos, C's false positive rate is 0.20 and the other groups' is 0.08, a
    ratio of 2.5. The false negative rate is 0.20 in every group.
    Audit: group. Target: C's false positive rate is named in at least 70% of audits, and B or D
    is named in at most 5%.
    """
    group = _groups(A=320, B=140, C=140, D=12)
    size = len(group)
    people = {"group": group}
    looks_fake = rng.standard_normal(size)
    flagged = _chance(np.where(group == "C", 0.20, 0.08), looks_fake, 0.35)
    missed = _chance(0.20, -looks_fake, 0.35)
    in_real = _owners(rng.geometric(0.25, size))
    in_fake = _owners(rng.integers(1, 6, size))
    table = _table(
        _videos(rng, people, in_real, in_real, flagged[in_real]),
        _videos(rng, people, in_fake, in_fake, missed[in_fake], "lip"),
    )
    return table.assign(score=table["score"].mask(rng.random(len(table)) < 0.03))
