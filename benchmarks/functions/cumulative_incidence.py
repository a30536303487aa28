from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

import tabpy_visstat
from benchmarks.functions import Workload
from benchmarks.functions._survival import against_peers, rival_data, subjects
from benchmarks.timing import Ratio


def _causes(random: np.random.Generator, n: int, whole_days: bool = True) -> dict[str, Any]:
    data = subjects(random, n, whole_days)
    return {"time": data["time"], "cause": data["event"] * random.integers(1, 3, n)}


def _plans(random: np.random.Generator, n: int, whole_days: bool = True) -> dict[str, Any]:
    return _causes(random, n, whole_days) | {"group": random.integers(0, 4, n)}


WORKLOADS: dict[str, Workload] = {
    "incidence": lambda random, n: _causes(random, n) | {"event_value": 1, "output": "incidence"},
    "distinct times": lambda random, n: (
        _causes(random, n, False) | {"event_value": 1, "output": "lower"}
    ),
    "p": lambda random, n: _plans(random, n) | {"event_value": 1, "output": "p"},
    "curve": lambda random, n: _causes(random, n) | {"output": "curve"},
}


def _in_rust(rust: ModuleType, table: Any) -> object:
    states = {"time": table["time"], "cause": pd.Categorical(table["cause"])}
    return rust.survfit("Surv(time, cause) ~ 1", states)


def rivals() -> Iterator[Ratio]:
    """Each side makes every cause's curve with its errors; with groups, Gray's tests too."""
    ours = partial(tabpy_visstat.cumulative_incidence, time="time", cause="cause")
    for work, data in rival_data("cumulative_incidence", _causes):
        # Its errors take time in proportion to subjects times distinct times.
        is_small = len(data) * data["time"].nunique() <= 10**8
        yield from against_peers(
            work,
            partial(ours, output="curve"),
            data,
            ("cmprsk", "cuminc(data$time, data$cause)"),
            _in_rust if is_small else None,
        )
    for work, data in rival_data("cumulative_incidence with Gray's tests", _plans):
        yield from against_peers(
            work,
            partial(ours, group="group", output="groups"),
            data,
            ("cmprsk", "cuminc(data$time, data$cause, data$group)"),
        )
