"""Synthetic follow-up data for the survival benchmarks."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.timing import Ratio, r_seconds, seconds

SMALL = 300
RIVAL_SIZES = (10_000, 200_000)


def subjects(random: np.random.Generator, n: int, whole_days: bool = True) -> dict[str, Any]:
    event, censoring = 400 * random.weibull(1.3, n), random.uniform(1, 1500, n)
    time = np.minimum(event, censoring)
    return {"time": np.ceil(time) if whole_days else time, "event": event <= censoring}


def rival_data(
    name: str, make: Callable[..., dict[str, Any]]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """`make` takes the arguments of `subjects`."""
    for n in (SMALL, *RIVAL_SIZES):
        for whole_days, times in ((True, "whole days"), (False, "distinct times")):
            data = pd.DataFrame(make(np.random.default_rng(n), n, whole_days))
            yield f"{name}, {n:,} rows, {times}", data


def against_peers(
    work: str,
    ours: Callable[..., object],
    data: pd.DataFrame,
    in_r: tuple[str, str],
    in_rust: Callable[[ModuleType, Any], object] | None = None,
    in_lifelines: Callable[[], object] | None = None,
) -> Iterator[Ratio]:
    """`ours` takes a table, `in_r` is a package and an expression, and `in_rust` takes the package
    `survival` and a table. That and we are also given the lists that a Table Extension sends."""
    targets = (0.7, 1.5) if len(data) == SMALL else (2, 4)
    rust = import_module("survival") if find_spec("survival") else None
    peers = {f"R {in_r[1].partition('(')[0]}": r_seconds(*in_r, data.astype(float))}
    if in_lifelines:
        peers["lifelines"] = seconds(in_lifelines)
    for form, table in (("a DataFrame", data), ("lists", data.to_dict("list"))):
        if in_rust:
            peers["Rust survival"] = seconds(partial(in_rust, rust, table)) if rust else None
        own = seconds(partial(ours, table=table))
        for peer, theirs in peers.items():
            yield Ratio(f"{work}, from {form}", peer, own, theirs, *targets)
        peers = {}
