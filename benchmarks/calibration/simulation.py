"""What the calibration studies share: calls on many replicates, and the rates that they find."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

CONFIDENCE, LEVEL = 0.95, 0.05
Z = -scipy.special.ndtri(LEVEL / 2)
THREE_SIGMA = 2 * scipy.special.ndtr(-3)
# A rate passes within this distance of its nominal value, plus some Monte Carlo errors.
SLACK = 0.01
ERRORS = 3

Random = np.random.Generator


class Rate(NamedTuple):
    """The share of the replicates, of those with an answer, that covered or rejected."""

    call: str
    nominal: float
    rate: float
    replicates: int
    slack: float

    @property
    def error(self) -> float:
        return float(np.sqrt(self.nominal * (1 - self.nominal) / self.replicates))

    @property
    def excess(self) -> float:
        """Above 0 where intervals are too narrow or p-values too small."""
        return (self.rate - self.nominal) * (1 if self.nominal <= LEVEL else -1)

    @property
    def passes(self) -> bool:
        return self.excess <= self.slack + ERRORS * self.error

    @property
    def verdict(self) -> str:
        if not self.passes:
            return "FAILED"
        if abs(self.excess) <= ERRORS * self.error:
            return ""
        return "liberal" if self.excess > 0 else "cautious"


def covers(call: str, table: Any, truth: float, of: str = "", slack: float = SLACK) -> Rate:
    limits = table[[f"{of}_{end}".lstrip("_") for end in ("lower", "upper")]].dropna().to_numpy()
    hits = (limits[:, 0] <= truth) & (truth <= limits[:, 1])
    return Rate(call, CONFIDENCE, hits.mean(), hits.size, slack)


def rejects(call: str, p: Any, slack: float = SLACK) -> Rate:
    p = pd.Series(p, dtype=float).dropna()
    return Rate(call, LEVEL, (p <= LEVEL * (1 + 1e-9)).mean(), p.size, slack)


def by_group(function: Callable, output: str = "groups", **arguments: Any) -> pd.DataFrame:
    """One call for all replicates. Each array has a row per replicate, or one row for them all."""
    arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
    arrays["group"] = np.arange(max(len(a) for a in arrays.values() if a.ndim == 2))[:, np.newaxis]
    columns = map(np.ravel, np.broadcast_arrays(*arrays.values()))
    table = pd.DataFrame(dict(zip(arrays, columns, strict=True)))
    result = function(table=table, output=output, **arguments | {name: name for name in arrays})
    return result.groupby("group").head(1) if output == "rows" else result


def one_by_one(function: Callable, output: str, **arguments: Any) -> list[Any]:
    """The last mark's output in each replicate, where `group` is absent or has another job."""
    rows = {name: value for name, value in arguments.items() if np.ndim(value) == 2}
    return [
        function(**arguments | dict(zip(rows, replicate, strict=True)), output=output)[-1]
        for replicate in zip(*rows.values(), strict=True)
    ]


def limits_one_by_one(function: Callable, **arguments: Any) -> pd.DataFrame:
    return pd.DataFrame({end: one_by_one(function, end, **arguments) for end in ("lower", "upper")})
