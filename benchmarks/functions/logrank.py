from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import tabpy_visstat
from benchmarks.functions import Workload
from benchmarks.functions._survival import against_peers, rival_data, subjects
from benchmarks.timing import Ratio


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

    for work, data in rival_data("logrank", _plans):
        named: dict[str, Any] = {name: name for name in data}
        yield from against_peers(
            work,
            partial(tabpy_visstat.logrank, **named, output="groups"),
            data,
            ("survival", "survdiff(Surv(time, event) ~ group, data)"),
            lambda rust, table: rust.survdiff("Surv(time, event) ~ group", table),
            partial(multivariate_logrank_test, data["time"], data["group"], data["event"]),
        )
