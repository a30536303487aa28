from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import tabpy_visstat
from benchmarks.functions import Workload
from benchmarks.timing import Ratio, r_seconds, seconds

READINGS_PER_SUBJECT = 4


def _readings(random: np.random.Generator, n: int) -> dict[str, Any]:
    """Skewed, with a bias that bends and an error that grows with size."""
    truth = random.lognormal(4, 0.5, n)
    a = truth * random.lognormal(0, 0.05, n)
    return {"a": a, "b": truth * random.lognormal(0, 0.05, n) + np.sqrt(truth)}


def _pairs(**more: Any) -> Workload:
    return lambda random, n: _readings(random, n) | more


def _replicates(random: np.random.Generator, n: int) -> dict[str, Any]:
    subject = random.permutation(n) // READINGS_PER_SUBJECT
    return _readings(random, n) | {"subject": subject, "output": "upper_limit_upper"}


WORKLOADS: dict[str, Workload] = {
    "limit": _pairs(output="upper_limit"),
    "exact interval of a limit": _pairs(output="upper_limit_upper"),
    "regression limit": _pairs(limits="regression", output="upper_limit"),
    "repeated readings": _replicates,
    "trend": _pairs(output="trend"),
    "groups table": _pairs(output="groups"),
}


def rivals() -> Iterator[Ratio]:
    for n in (10_000, 100_000, 1_000_000):
        readings = _readings(np.random.default_rng(0), n)
        yield Ratio(
            f"Lowess trend, {n:,} points",
            "R lowess",
            seconds(partial(tabpy_visstat.bland_altman, **readings, output="trend")),
            r_seconds("stats", "with(data, lowess((a + b) / 2, a - b))", pd.DataFrame(readings)),
            required=1,
            aim=2,
        )
