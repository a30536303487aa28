from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.functions import Workload
from benchmarks.timing import Ratio, r_seconds, seconds
from tabpy_visstat import cox

MOST_ROWS_WITH_EXACT_TIES = 10_000


def _subjects(random: np.random.Generator, n: int, terms: int, days: bool) -> dict[str, Any]:
    """With `days`, times are whole numbers and heavily tied; otherwise all are distinct."""
    x = random.normal(size=(terms, n))
    failure = random.exponential(365 * np.exp(-np.linspace(-0.4, 0.4, terms) @ x))
    censoring = random.uniform(0, 1000, n)
    time = np.minimum(failure, censoring)
    columns = {"time": np.ceil(time) if days else time, "event": failure < censoring}
    return columns | {f"x{at}": values for at, values in enumerate(x, 1)}


def _workload(output: str, days: bool = False, **more: Any) -> Workload:
    return lambda random, n: _subjects(random, n, 10, days) | {"output": output} | more


def _robust(random: np.random.Generator, n: int) -> dict[str, Any]:
    columns = _subjects(random, n, 10, days=True)
    more = {
        "entry": np.floor(columns["time"] * random.random(n)),
        "weight": random.uniform(1, 3, n),
    }
    return columns | more | {"strata": random.integers(0, 5, n), "term": "x1", "output": "se"}


def _exact(random: np.random.Generator, n: int) -> dict[str, Any] | None:
    if n > MOST_ROWS_WITH_EXACT_TIES:
        return None
    return _subjects(random, n, 3, days=True) | {"ties": "exact", "output": "risk"}


WORKLOADS: dict[str, Workload] = {
    "risk, tied days": _workload("risk", days=True),
    "survival": _workload("survival", at=365),
    **{name: _workload(name) for name in ("risk", "median", "rmst", "concordance", "terms")},
    "robust errors, strata, late entry": _robust,
    "exact ties": _exact,
}


def rivals() -> Iterator[Ratio]:
    """coxph always works out the concordance and lifelines does not, so both are timed."""
    from lifelines import CoxPHFitter

    for n in (10_000, 200_000):
        for days in (False, True):
            columns = _subjects(np.random.default_rng(0), n, 5, days)
            data = pd.DataFrame(columns).astype({"event": int})
            work = f"Cox, 5 predictors, {n:,} rows, {'tied days' if days else 'distinct times'}"
            fit = seconds(partial(cox, **columns))
            theirs = seconds(partial(CoxPHFitter().fit, data, "time", "event"))
            yield Ratio(work, "lifelines CoxPHFitter", fit, theirs, 2, 5)
            in_r = r_seconds("survival", "coxph(Surv(time, event) ~ ., data)", data)
            yield Ratio(work, "R coxph", fit, in_r, 2, 5)
            ranked = seconds(partial(cox, **columns, output="concordance"))
            yield Ratio(f"{work}, with concordance", "R coxph", ranked, in_r, 2, 5)
