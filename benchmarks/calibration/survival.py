"""Calibration studies of survival curves, their comparison and competing risks."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import tabpy_visstat as visstat
from benchmarks.calibration.simulation import (
    Random,
    Rate,
    by_group,
    covers,
    one_by_one,
    rejects,
)


def follow_up(random: Random, failure: np.ndarray) -> dict[str, Any]:
    censoring = random.uniform(0, 4, failure.shape)
    return {"time": np.minimum(failure, censoring), "event": failure < censoring}


def curves(random: Random, replicates: int) -> Iterator[Rate]:
    subjects = follow_up(random, random.exponential(size=(replicates, 100)))
    for interval in ("plain", "log", "log-log"):
        table = by_group(visstat.km, "rows", **subjects, at=1, horizon=2, interval=interval)
        yield covers(f"`km` {interval}, 100 subjects", table, np.exp(-1))
    truths = {"cumulative_hazard": 1, "median": np.log(2), "rmst": 1 - np.exp(-2)}
    for output, truth in truths.items():
        yield covers(f"its `{output}`", table, truth, output)


def comparisons(random: Random, replicates: int) -> Iterator[Rate]:
    subjects, at = follow_up(random, random.exponential(size=(replicates, 120))), np.arange(120)
    p = one_by_one(visstat.km, "rmst_difference_p", **subjects, group=at % 2, horizon=2)
    yield rejects("`km` `rmst_difference_p`, 2 groups of 60", p)
    for method in ("logrank", "peto", "wilcoxon", "tarone-ware"):
        p = one_by_one(visstat.logrank, "p", **subjects, group=at % 3, method=method)
        yield rejects(f"`logrank` {method}, 3 groups of 40", p)
    p = one_by_one(visstat.logrank, "pair_p", **subjects, group=at % 3)
    yield rejects("`logrank` `pair_p`", p)
    smallest = [
        min(
            visstat.logrank(
                table={"t": t, "e": e, "g": at % 3}, time="t", event="e", group="g", output="pairs"
            )["adjusted_p"]
        )
        for t, e in zip(*subjects.values(), strict=True)
    ]
    yield rejects("any `adjusted_p` of its pairs", smallest)
    late = {"entry": random.uniform(0, 1, (replicates, 120)).round(1), "strata": at % 2}
    late["time"] = late["entry"] + np.ceil(10 * subjects["time"] * (1 + at % 2)) / 10
    p = one_by_one(visstat.logrank, "p", **subjects | late, group=at % 3)
    yield rejects("`logrank` with strata, ties and late entry", p)


def robust_curves(random: Random, replicates: int) -> Iterator[Rate]:
    shape = (replicates, 200)
    subjects = follow_up(random, random.exponential(size=shape))
    # The two rows of a pair fail at the earlier of their own shock and a shared one.
    pair = np.arange(200) // 2
    shocks = random.exponential(2, shape), random.exponential(2, shape)[:, pair]
    calls = {
        "`km`, 200 subjects": subjects,
        "`km` with `weight`": subjects | {"weight": random.lognormal(0, 0.6, shape)},
        "`km` with `subject`, 100 pairs": follow_up(random, np.minimum(*shocks))
        | {"subject": pair},
    }
    truths = {"quantile": -np.log(0.75), "cumulative_hazard": 1, "rmst": 1 - np.exp(-2)}
    for call, columns in calls.items():
        table = by_group(visstat.km, "rows", **columns, at=1, horizon=2, share=0.25)
        yield covers(call, table, np.exp(-1))
        yield from (covers(f"its `{name}`", table, truth, name) for name, truth in truths.items())
    paired = {
        name: values[: replicates // 4] for name, values in columns.items() if name != "subject"
    }
    p = one_by_one(
        visstat.km, "rmst_difference_p", **paired, subject=pair, group=np.arange(200) % 2, horizon=2
    )
    yield rejects("its `rmst_difference_p` within pairs", p)


def competing_risks(random: Random, replicates: int) -> Iterator[Rate]:
    subjects, group = (
        follow_up(random, random.exponential(size=(replicates, 150))),
        np.arange(150) % 3,
    )
    cause = subjects.pop("event") * random.choice([1, 2], (replicates, 150), p=[0.4, 0.6])
    call: dict[str, Any] = subjects | {"cause": cause, "event_value": 1}
    for interval in ("plain", "log", "log-log"):
        table = by_group(visstat.cumulative_incidence, **call, at=1, interval=interval)
        yield covers(f"`cumulative_incidence` {interval}, 150 subjects", table, 0.4 - 0.4 / np.e)
    test = partial(one_by_one, visstat.cumulative_incidence, "p", group=group)
    yield rejects("its `p`, 3 groups of 50", test(**call))
    entry = random.uniform(-1, 1, cause.shape).clip(0).round(1)
    late = {"entry": entry, "time": entry + np.ceil(10 * call["time"]) / 10}
    yield rejects("its `p` with ties and late entry", test(**call | late))


def late_entry(random: Random, replicates: int) -> Iterator[Rate]:
    shape = (replicates, 150)
    subjects = follow_up(random, random.exponential(size=shape))
    # The exponential has no memory, so time from entry is like time from the start.
    subjects["entry"] = random.uniform(-1, 1, shape).clip(0)
    subjects["time"] += subjects["entry"]
    call = "with late entry, 150 subjects"
    table = by_group(visstat.km, "rows", **subjects, at=1, share=0.25)
    yield covers(f"`km` {call}", table, np.exp(-1))
    yield covers("its `quantile`", table, -np.log(0.75), "quantile")
    table = by_group(visstat.survival_model, "rows", **subjects, at=1)
    yield covers(f"`survival_model` {call}", table, np.exp(-1))
    subjects["cause"] = subjects.pop("event") * random.choice([1, 2], shape, p=[0.4, 0.6])
    table = by_group(visstat.cumulative_incidence, **subjects, event_value=1, at=1)
    yield covers(f"`cumulative_incidence` {call}", table, 0.4 - 0.4 / np.e)
