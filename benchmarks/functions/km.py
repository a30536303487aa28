from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import tabpy_visstat
from benchmarks.functions import Workload
from benchmarks.functions._survival import against_peers, rival_data, subjects
from benchmarks.timing import Ratio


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
    "weights": lambda random, n: (
        subjects(random, n) | {"weight": random.random(n), "output": "lower"}
    ),
    "value": lambda random, n: (
        subjects(random, n)
        | {"ahead": 90, "revenue": 1, "discount": 0.001, "output": "lifetime_value"}
    ),
    "curve": lambda random, n: subjects(random, n) | {"output": "curve"},
    "rows": lambda random, n: subjects(random, n) | {"output": "rows"},
}


def rivals() -> Iterator[Ratio]:
    """Each side makes the whole curve with its limits."""
    from lifelines import KaplanMeierFitter

    for work, data in rival_data("km", subjects):
        yield from against_peers(
            work,
            partial(tabpy_visstat.km, time="time", event="event", output="curve"),
            data,
            ("survival", "survfit(Surv(time, event) ~ 1, data)"),
            lambda rust, table: rust.survfit("Surv(time, event) ~ 1", table),
            partial(KaplanMeierFitter().fit, data["time"], data["event"]),
        )
