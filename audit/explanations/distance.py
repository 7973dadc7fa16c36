"""How far a mix of groups lies from the mix that was expected."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from audit.model import Model
from audit.stats import distances


class Distance(Model):
    kl_divergence: float
    js_divergence: float
    total_variation: float
    infinity_norm: float
    skews: dict[str, float]
    """Positive for a group that is over-represented."""

    @classmethod
    def between(cls, counts: Mapping[str, float], expected: Mapping[str, float]) -> Distance | None:
        """Over every group that either side names. None if either is empty."""
        groups = list({**counts, **expected})
        observed, reference = (
            np.array([side.get(group, 0) for group in groups], dtype=np.float64)
            for side in (counts, expected)
        )
        if not observed.any() or not reference.any():
            return None
        reference = distances.scaled_to(reference, observed)
        return cls(
            kl_divergence=distances.kl_divergence(observed, reference),
            js_divergence=distances.js_divergence(observed, reference),
            total_variation=distances.total_variation(observed, reference),
            infinity_norm=distances.infinity_norm(observed, reference),
            skews=dict(zip(groups, distances.skews(observed, reference).tolist(), strict=True)),
        )
