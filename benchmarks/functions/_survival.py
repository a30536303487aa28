"""Synthetic follow-up data for the survival benchmarks."""

from typing import Any

import numpy as np

RIVAL_SIZES = (10_000, 200_000)


def subjects(random: np.random.Generator, n: int, whole_days: bool = True) -> dict[str, Any]:
    event, censoring = 400 * random.weibull(1.3, n), random.uniform(1, 1500, n)
    time = np.minimum(event, censoring)
    return {"time": np.ceil(time) if whole_days else time, "event": event <= censoring}
