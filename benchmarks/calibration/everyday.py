"""Calibration studies of A/B tests, league tables, scores and control charts."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy

import tabpy_visstat as visstat
from benchmarks.calibration.simulation import (
    SLACK,
    THREE_SIGMA,
    Random,
    Rate,
    by_group,
    covers,
    rejects,
)


def ab_tests(random: Random, replicates: int) -> Iterator[Rate]:
    test, truth = partial(by_group, visstat.proportion_difference), (replicates, 1)
    for n, low, high in ((30, 0.05, 0.6), (2000, 0.01, 0.2)):
        rate = random.uniform(low, high, truth)
        arms: dict[str, Any] = {"count": np.array([n]), "condition": np.arange(2)}
        table = test(successes=random.binomial(n, rate * [1, 1.5]), **arms)[1::2]
        label = f"`proportion_difference`, {n:,} trials each"
        yield covers(label, table[["lower", "upper"]] - rate / 2, 0)
        yield covers("its `lift`", table.fillna({"lift_upper": np.inf}), 0.5, "lift")
        yield rejects("its `p`", test(successes=random.binomial(n, rate * [1, 1]), **arms)["p"])
    successes = random.binomial(500, 0.1, (replicates, 5))
    table = test(successes=successes, count=np.array([500]), condition=np.arange(5)).groupby(
        "group"
    )
    yield rejects("its least `adjusted_p`, 5 conditions of 500", table["adjusted_p"].min())
    yield rejects("its `overall_p`", table["overall_p"].first())


def league_tables(random: Random, replicates: int) -> Iterator[Rate]:
    """One condition of each table is judged, so that the replicates are independent."""
    for prior, size, shapes, slack in (
        ("uniform", 3, (1, 1), SLACK),
        ("empirical", 100, (4, 16), 0.02),
        ("empirical", 10, (4, 16), 0.15),
    ):
        truth, count = (
            random.beta(*shapes, (replicates, size)),
            random.integers(1, 100, (replicates, size)),
        )
        arms: dict[str, Any] = {
            "successes": random.binomial(count, truth),
            "count": count,
            "condition": np.arange(size),
        }
        table = by_group(visstat.rate_posterior, **arms, prior=prior)[::size]
        label = f"`rate_posterior` {prior}, {size} conditions of 1 to 99 trials"
        yield covers(label, table[["lower", "upper"]] - truth[:, :1], 0, slack=slack)


def scores(random: Random, replicates: int) -> Iterator[Rate]:
    for positives, slack in ((100, SLACK), (15, 0.04)):
        label = np.arange(300) < positives
        table = by_group(
            visstat.roc, score=random.normal(label, size=(replicates, 300)), label=label
        )
        truth = scipy.special.ndtr(0.5**0.5)
        yield covers(f"`roc` `auc`, {positives} positives in 300", table, truth, "auc", slack)


def control_charts(random: Random, replicates: int) -> Iterator[Rate]:
    """Signals at the last point of a stable series, from limits that its first points set."""

    def alarms(
        call: str, points: int, slack: float = 0.002, rows: int = 1, **arguments: Any
    ) -> Rate:
        order = np.arange(points).repeat(rows)
        arguments |= {"order": order, "reference": order < points - 15}
        table = by_group(visstat.control_chart, "points", **arguments)
        signal = table["signal"][points - 1 :: points].astype(float)
        return Rate(call, THREE_SIGMA, signal.mean(), signal.size, slack)

    normal, shape = random.normal(size=(replicates, 115)), (replicates, 40)
    yield alarms("`control_chart` individuals, 100 reference points", 115, value=normal)
    yield alarms("its `rules=1,2`", 115, 0.01, value=normal, rules="1,2")
    yield alarms("its `rules=all`", 115, 0.035, value=normal, rules="all")
    yield alarms(
        "its signals on exponential values", 115, 0.03, value=random.exponential(size=normal.shape)
    )
    yield alarms("`control_chart` individuals, 25 reference points", 40, 0.01, value=normal[:, :40])
    value = random.normal(size=(replicates, 160))
    yield alarms("`control_chart` mean, 25 points of 4", 40, rows=4, value=value, chart="mean")
    yield alarms(
        "`control_chart` rate, 25 points of 20 events",
        40,
        value=random.poisson(20, shape),
        chart="rate",
    )
    shares: dict[str, Any] = {"count": np.array([1000]), "chart": "proportion"}
    events = random.binomial(1000, 0.1, shape)
    yield alarms("`control_chart` proportion, 25 points of 1,000", 40, value=events, **shares)
    events = random.binomial(1000, random.beta(40, 360, shape))
    yield alarms("its signals when the true rate wanders", 40, 0.13, value=events, **shares)
    yield alarms("its signals then with `laney`", 40, 0.015, value=events, laney=True, **shares)
    window = by_group(visstat.zscore, value=normal[:, :29], order=np.arange(29), window=28)[28::29]
    beyond = np.abs(normal[:, 28] - window["reference_mean"]) > 3 * window["reference_sd"]
    yield Rate("`zscore` beyond 3, `window` of 28", THREE_SIGMA, beyond.mean(), replicates, 0.005)
