from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.functions import Workload, in_many_groups
from benchmarks.functions._survival import against_peers, rival_data
from benchmarks.timing import Ratio
from tabpy_visstat import cox

MOST_ROWS_WITH_EXACT_TIES = 10_000
FORMULA = "Surv(time, event) ~ x1 + x2 + x3 + x4 + x5"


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


def _categories(random: np.random.Generator, n: int) -> dict[str, Any] | None:
    if n > 200_000:
        return None
    stores = {"x2": random.integers(0, min(240, n // 20), n), "categorical": "x2", "output": "risk"}
    return _subjects(random, n, 1, days=True) | stores


def _exact(random: np.random.Generator, n: int) -> dict[str, Any] | None:
    if n > MOST_ROWS_WITH_EXACT_TIES:
        return None
    return _subjects(random, n, 3, days=True) | {"ties": "exact", "output": "risk"}


WORKLOADS: dict[str, Workload] = {
    "risk, tied days": _workload("risk", days=True),
    "survival": _workload("survival", at=365),
    **{name: _workload(name) for name in ("risk", "median", "rmst", "concordance", "terms")},
    "quantile limit": _workload("quantile_upper"),
    "lifetime value": _workload("lifetime_value", ahead=30, revenue=1, discount=0.001),
    "240 categories": _categories,
    "robust errors, strata, late entry": _robust,
    "exact ties": _exact,
}


def rivals() -> Iterator[Ratio]:
    """Both of our tables test proportional hazards. Only for `model` do the peers do that too."""
    from lifelines import CoxPHFitter

    for work, flagged in rival_data("cox", lambda r, n, days: _subjects(r, n, 5, days)):
        data = flagged.astype({"event": int})
        named: dict[str, Any] = {name: name for name in data}
        yield from against_peers(
            f"{work}, terms",
            partial(cox, output="terms", **named),
            data,
            ("survival", f"coxph({FORMULA}, data)"),
            lambda rust, table: rust.coxph(FORMULA, table),
            partial(CoxPHFitter().fit, data, "time", "event"),
        )
        yield from against_peers(
            f"{work}, model",
            partial(cox, output="model", **named),
            data,
            ("survival", f"cox.zph(coxph({FORMULA}, data))"),
            lambda rust, table: rust.cox_zph(rust.coxph(FORMULA, table)),
        )
    data = pd.DataFrame(_subjects(np.random.default_rng(0), 50_000, 5, days=True))
    yield in_many_groups("cox", cox, data)
