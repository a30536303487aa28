from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import tabpy_visstat
from benchmarks.functions import Workload
from benchmarks.functions._survival import RIVAL_SIZES, subjects
from benchmarks.timing import Ratio, r_seconds, seconds


def _plans(random: np.random.Generator, n: int, whole_days: bool = True) -> dict[str, Any]:
    return subjects(random, n, whole_days) | {"group": random.integers(0, 4, n)}


WORKLOADS: dict[str, Workload] = {
    "p": lambda random, n: _plans(random, n) | {"output": "p"},
    "strata": lambda random, n: (
        _plans(random, n, False) | {"strata": random.integers(0, 20, n), "output": "p"}
    ),
    "groups": lambda random, n: _plans(random, n) | {"method": "peto", "output": "groups"},
}


def rivals() -> Iterator[Ratio]:
    from lifelines.statistics import multivariate_logrank_test

    for n in RIVAL_SIZES:
        for whole_days, times in ((True, "whole days"), (False, "distinct times")):
            data = pd.DataFrame(_plans(np.random.default_rng(n), n, whole_days))
            work = f"logrank, {n:,} rows, {times}"
            ours = seconds(partial(tabpy_visstat.logrank, **data))
            in_r = r_seconds(
                "survival", "survdiff(Surv(time, event) ~ group, data)", data.astype(float)
            )
            test = partial(multivariate_logrank_test, data["time"], data["group"], data["event"])
            yield Ratio(work, "R survdiff", ours, in_r, 2, 5)
            yield Ratio(work, "lifelines", ours, seconds(test), 2, 5)
