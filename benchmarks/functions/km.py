from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import tabpy_visstat
from benchmarks.functions import Workload
from benchmarks.functions._survival import RIVAL_SIZES, subjects
from benchmarks.timing import Ratio, r_seconds, seconds


def _dates(random: np.random.Generator, n: int) -> dict[str, Any]:
    data = subjects(random, n)
    start = np.datetime64("2020-01-01") + random.integers(0, 1000, n).astype("m8[D]")
    end = (start + data["time"].astype(int).astype("m8[D]")).astype(str).astype(object)
    return {
        "start": start.astype(str).astype(object),
        "end": np.where(data["event"], end, np.array(None)),
        "as_of": "2027-01-01",
        "output": "survival",
    }


def _late_entry(random: np.random.Generator, n: int) -> dict[str, Any]:
    data = subjects(random, n, whole_days=False)
    return data | {"entry": data["time"] * random.random(n) ** 4, "output": "survival"}


WORKLOADS: dict[str, Workload] = {
    "survival": lambda random, n: subjects(random, n) | {"output": "survival"},
    "distinct times": lambda random, n: subjects(random, n, False) | {"output": "lower"},
    "at": lambda random, n: subjects(random, n) | {"at": 90, "output": "survival"},
    "dates": _dates,
    "late entry": _late_entry,
    "median": lambda random, n: subjects(random, n) | {"output": "median_lower"},
    "rmst": lambda random, n: subjects(random, n) | {"output": "rmst_se"},
    "curve": lambda random, n: subjects(random, n) | {"output": "curve"},
    "rows": lambda random, n: subjects(random, n) | {"output": "rows"},
}


def rivals() -> Iterator[Ratio]:
    """Each side makes the whole curve with its limits."""
    from lifelines import KaplanMeierFitter

    for n in RIVAL_SIZES:
        for whole_days, times in ((True, "whole days"), (False, "distinct times")):
            data = pd.DataFrame(subjects(np.random.default_rng(n), n, whole_days))
            curve = partial(
                tabpy_visstat.km, table=data, time="time", event="event", output="curve"
            )
            work, ours = f"km, {n:,} rows, {times}", seconds(curve)
            in_r = r_seconds("survival", "survfit(Surv(time, event) ~ 1, data)", data.astype(float))
            fit = partial(KaplanMeierFitter().fit, data["time"], data["event"])
            yield Ratio(work, "R survfit", ours, in_r, 2, 5)
            yield Ratio(work, "lifelines", ours, seconds(fit), 2, 5)
