from typing import Any

import numpy as np

from benchmarks.functions import Workload
from benchmarks.functions._survival import subjects


def _predictors(random: np.random.Generator, n: int) -> dict[str, Any]:
    return subjects(random, n) | {f"x{at}": random.normal(size=n) for at in range(1, 6)}


def _inspections(random: np.random.Generator, n: int) -> dict[str, Any]:
    data = subjects(random, n)
    low = np.maximum(data["time"] - random.integers(1, 60, n), 0)
    high = np.where(data["event"], data["time"] + random.integers(0, 60, n), np.nan)
    return {"time_low": low, "time_high": high}


WORKLOADS: dict[str, Workload] = {
    "weibull": lambda random, n: subjects(random, n) | {"output": "survival"},
    "predictors": lambda random, n: _predictors(random, n) | {"output": "rmst"},
    "turnbull": lambda random, n: (
        _inspections(random, n) | {"model": "turnbull", "output": "survival"}
    ),
    "curve": lambda random, n: _inspections(random, n) | {"model": "lognormal", "output": "curve"},
}
