"""Calibration studies of means, proportions and limits of agreement."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import tabpy_visstat as visstat
from benchmarks.calibration.simulation import (
    SLACK,
    Random,
    Rate,
    Z,
    by_group,
    covers,
    limits_one_by_one,
    rejects,
)


def means(random: Random, replicates: int) -> Iterator[Rate]:
    mean_ci = partial(by_group, visstat.mean_ci)
    normal, skewed = random.normal(size=(replicates, 30)), random.exponential(size=(replicates, 30))
    yield covers("`mean_ci`, 5 normal values", mean_ci(value=normal[:, :5]), 0)
    yield covers("`mean_ci`, 30 exponential values", mean_ci(value=skewed), 1, slack=0.03)
    for method in ("z", "bootstrap"):
        table = mean_ci(value=normal, method=method)
        yield covers(f"`mean_ci` {method}, 30 normal values", table, 0, slack=0.02)
    subject, condition = np.divmod(np.arange(30), 3)
    scores = normal[: replicates // 5] + 3 * (subject - subject.mean())
    table = limits_one_by_one(visstat.mean_ci, value=scores, subject=subject, group=condition)
    yield covers("`mean_ci` within 10 subjects, 3 conditions", table, 0)


def differences(random: Random, replicates: int) -> Iterator[Rate]:
    difference = partial(by_group, visstat.mean_difference)
    treated, noise = np.arange(28) < 8, random.normal(size=(replicates, 28))
    table = difference(value=noise * (1 + 2 * treated) + treated, condition=treated)
    yield covers("`mean_difference`, 8 and 20 values, SDs 3 and 1", table, 1)
    yield rejects("its `p`", difference(value=noise * (1 + 2 * treated), condition=treated)["p"])
    subject, condition = np.divmod(np.arange(28), 2)
    table = difference(value=noise + subject, condition=condition, subject=subject)
    yield covers("`mean_difference`, 14 pairs", table, 0)
    yield rejects("its `p`", table["p"])


def proportions(random: Random, replicates: int) -> Iterator[Rate]:
    """Coverage swings with the true proportion, so each replicate has its own."""
    truth = random.uniform(0.05, 0.95, (replicates, 1))
    successes, count = random.binomial(30, truth), np.array([30])
    for method in ("wilson", "exact", "jeffreys"):
        table = by_group(visstat.proportion_ci, successes=successes, count=count, method=method)
        yield covers(f"`proportion_ci` {method}, 30 trials", table[["lower", "upper"]] - truth, 0)


def agreement(random: Random, replicates: int) -> Iterator[Rate]:
    def plot(call: str, sd: float, difference: Any, mean: Any, **options: Any) -> Iterator[Rate]:
        slack = options.pop("slack", SLACK)
        readings = {"a": mean + difference / 2, "b": mean - difference / 2}
        table = by_group(visstat.bland_altman, **readings, **options)
        yield covers(f"`bland_altman` {call}: `bias`", table, 0, "bias", slack)
        yield covers("its `upper_limit`", table, Z * sd, "upper_limit", slack)
        if not options:  # No option changes them.
            yield from (rejects(f"its `{p}`", table[p]) for p in ("slope_p", "spread_p"))

    noise, size = random.normal(size=(replicates, 60)), np.linspace(10, 50, 60)
    few = noise[:, ::3], size[::3]
    yield from plot("exact, 20 pairs", 1, *few)
    yield from plot("approximate, 20 pairs", 1, *few, interval="approximate")
    yield from plot("regression, 20 pairs", 1, *few, limits="regression")
    yield from plot("v-shaped, 60 pairs", 3, noise * size / 10, size, limits="v-shaped", slack=0.02)
    for pairs in ([1, 2, 4, 5] * 5, [2] * 16 + [30] * 4):
        subject = np.repeat(np.arange(20), pairs)
        shape = replicates, subject.size
        repeated = random.normal(size=shape) + random.normal(size=(replicates, 20))[:, subject]
        levels = 10 + subject + random.normal(size=shape) / 2
        for truth in ("varying", "constant"):
            call = f"{truth}, 20 subjects with {min(pairs)} to {max(pairs)} pairs"
            yield from plot(call, np.sqrt(2), repeated, levels, subject=subject, replicates=truth)
