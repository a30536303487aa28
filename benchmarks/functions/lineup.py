from typing import Any

import numpy as np

from benchmarks.functions import Workload

PANELS = 20


def _rows(random: np.random.Generator, n: int) -> dict[str, Any]:
    """Rows that make `n` points when they are in every panel."""
    x = random.uniform(0, 10, n // PANELS)
    return {"y": 5 + x + random.normal(size=x.size), "x": x, "id": random.permutation(x.size)}


def _scaffold(random: np.random.Generator, n: int, **options: str) -> dict[str, Any]:
    marks = {name: np.tile(values, PANELS) for name, values in _rows(random, n).items()}
    return marks | {"panel": np.repeat(np.arange(1, PANELS + 1), n // PANELS)} | options


def _stratified(random: np.random.Generator, n: int) -> dict[str, Any]:
    marks = _scaffold(random, n, output="y")
    return marks | {"strata": marks["id"] // 5}


WORKLOADS: dict[str, Workload] = {
    "y": lambda random, n: _scaffold(random, n, output="y"),
    "y within strata": _stratified,
    "rotated residual": lambda random, n: _scaffold(random, n, null="rotate", output="residual"),
    "distance": lambda random, n: _scaffold(random, n, output="distance"),
    "panels": lambda random, n: _rows(random, n) | {"output": "panels"},
}
