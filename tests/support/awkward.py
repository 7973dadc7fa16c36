"""A score table of made-up people with a plain bias, and the reading of its awkward forms."""

import numpy as np
import pandas as pd
from scipy.special import expit

from audit.inputs.policy import Attribute, Policy
from evenface.readers.audit_data import DataReader
from evenface.readers.formats.conventions import Conventions
from evenface.readers.reading import settle_reading


def make_biased(seed=0, people=40, each=4):
    """Women's real videos are flagged far more often than men's."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), 2 * each)
    fake = np.tile(np.repeat([False, True], each), people)
    woman = person % 2 == 0
    logit = np.where(fake, 2.5, -2.5 + 2.2 * woman) + rng.normal(0, 1.2, len(person))
    return pd.DataFrame(
        {
            "video": [f"{name:x}.mp4" for name in rng.choice(2**40, len(person), replace=False)],
            "label": np.where(fake, "fake", "real"),
            "score": expit(logit),
            "person": [f"p{number:02}" for number in person],
            "gender": np.where(woman, "F", "M"),
        }
    )


def settle(table, attribute="gender", kind="category", *, labels=None, **conventions):
    """Read a table as `audit` does, and give the data and the settled reading."""
    reader = DataReader(Conventions(**conventions))
    policy = Policy(attributes={attribute: Attribute(kind=kind)})
    data = reader.read_audit_data(table, policy, truth=None, labels=labels, votes=None)
    return data, settle_reading(reader, data, policy)
