from collections.abc import Iterator
from functools import partial
from itertools import product
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.functions import Workload, in_many_groups
from benchmarks.functions._survival import RIVAL_SIZES, SMALL, against_peers, subjects
from benchmarks.timing import Ratio
from tabpy_visstat import survival_model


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
    "lifetime value": lambda random, n: (
        _predictors(random, n)
        | {"ahead": 730, "revenue": 2, "discount": 0.0003, "output": "lifetime_value"}
    ),
    "turnbull": lambda random, n: (
        _inspections(random, n) | {"model": "turnbull", "output": "survival"}
    ),
    "curve": lambda random, n: _inspections(random, n) | {"model": "lognormal", "output": "curve"},
}


def rivals() -> Iterator[Ratio]:
    from lifelines import LogNormalAFTFitter, WeibullAFTFitter

    fitters = {"weibull": WeibullAFTFitter, "lognormal": LogNormalAFTFitter}
    for n, terms, model in product((SMALL, *RIVAL_SIZES), (0, 5), fitters):
        data = _table(n, terms)
        named: dict[str, Any] = {name: name for name in data}
        formula = f"Surv(time, event) ~ {' + '.join(data.columns[2:]) or 1}"
        yield from against_peers(
            f"survival_model {model}, {terms} predictors, {n:,} rows",
            partial(survival_model, output="terms", model=model, **named),
            data,
            ("survival", f"survreg({formula}, data, dist='{model}')"),
            partial(_in_rust, formula, model),
            partial(fitters[model]().fit, data, "time", "event"),
        )
    data = _table(50_000, 2)
    yield in_many_groups("survival_model", survival_model, data)


def _table(n: int, terms: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    x = {f"x{at + 1}": random.normal(size=n) for at in range(terms)}
    return pd.DataFrame(subjects(random, n, whole_days=False) | x).astype({"event": int})


def _in_rust(formula: str, model: str, rust: ModuleType, table: Any) -> object:
    return rust.survreg(formula, table, dist=model)
