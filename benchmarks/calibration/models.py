"""Calibration studies of survival models and regression."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy

import tabpy_visstat as visstat
from benchmarks.calibration.simulation import (
    SLACK,
    Random,
    Rate,
    by_group,
    covers,
    rejects,
)
from benchmarks.calibration.survival import follow_up


def cox_models(random: Random, replicates: int) -> Iterator[Rate]:
    cox = partial(by_group, visstat.cox, "model", term="x1")
    failure = random.exponential(size=(replicates, 200))
    x = {"x1": random.normal(size=failure.shape), "x2": np.arange(200) % 2}
    null, effect = (follow_up(random, failure * np.exp(-coef * x["x1"])) for coef in (0, 0.5))
    weighted = partial(cox, weight=random.lognormal(0, 0.8, failure.shape))
    for call, fit, slack in (("`cox`", cox, SLACK), ("`cox` with `weight`", weighted, 0.035)):
        table = fit(**effect, **x)
        yield covers(f"{call}, 200 subjects, 2 predictors", table, np.exp(0.5), slack=slack)
        yield from (rejects(f"its `{p}`", table[p], slack) for p in ("ph_p", "ph_global_p"))
        table = fit(**null, **x)
        for p in ("p", "lr_p", "wald_p", "score_p"):
            yield rejects(f"its `{p}`", table[p], slack)


def cox_quantiles(random: Random, replicates: int) -> Iterator[Rate]:
    x = random.normal(size=(replicates, 200))
    x[:, 0] = 1  # The subject whose quantile is read.
    subjects = follow_up(random, random.exponential(size=x.shape) * np.exp(-x / 2))
    weighted = {"weight": random.uniform(10, 30, x.shape)}
    for call, share, more in (("`cox`", 0.5, {}), ("`cox` with `weight`", 0.25, weighted)):
        table = by_group(visstat.cox, "rows", **subjects, x1=x, share=share, **more)
        truth = -np.log1p(-share) * np.exp(-1 / 2)
        yield covers(f"{call}: `quantile` at {share}, 200 subjects", table, truth, "quantile")


def cox_repeated_events(random: Random, replicates: int) -> Iterator[Rate]:
    """Each subject has four spells, and a rate of its own that no predictor explains."""
    subject = np.arange(800) // 4
    rate = random.gamma(2, 1 / 2, (replicates, 200))[:, subject]
    spells = follow_up(random, random.exponential(1 / rate))
    x = {"x1": subject % 2, "x2": random.normal(size=rate.shape), "x3": subject % 3}
    options = {"subject": subject, "categorical": "x3"}
    terms = by_group(visstat.cox, "terms", **spells, **x, **options).set_index("term")
    yield covers("`cox` with `subject`, 200 subjects of 4 spells", terms.loc["x1"], 1)
    yield from (rejects(f"its `{p}`", terms.loc["x1", p]) for p in ("p", "ph_p"))
    yield rejects("its `factor_p`, 3 categories", terms.loc["x3=1", "factor_p"])
    model = by_group(visstat.cox, "model", **spells, **x, **options)
    for p in ("lr_p", "wald_p", "score_p", "ph_global_p"):
        yield rejects(f"its `{p}`", model[p])


def changing_predictors(random: Random, replicates: int) -> Iterator[Rate]:
    """At a time of its own, each subject's rate is multiplied by exp(0.5), if it is still there."""
    shape = (replicates, 200)
    change, wear = random.uniform(0.01, 2, shape), random.exponential(size=shape)
    seen = follow_up(random, np.where(wear < change, wear, change + (wear - change) / np.exp(0.5)))
    time, changed = seen["time"], seen["time"] > change
    signed_up = np.tile(random.uniform(0, 5, shape), 2)
    rows = {
        "start": signed_up + np.hstack([0 * time, np.where(changed, change, np.nan)]),
        "end": signed_up + np.hstack([np.minimum(time, change), time]),
        "event": np.hstack([seen["event"] & ~changed, seen["event"]]),
        "x1": np.arange(400) // 200,
        "subject": np.arange(replicates)[:, np.newaxis] * 200 + np.arange(400) % 200,
    }
    call = "with a predictor that changes, 200 subjects"
    yield covers(f"`cox` {call}", by_group(visstat.cox, "terms", **rows), np.exp(0.5))
    terms = by_group(visstat.survival_model, "terms", **rows).query("term == 'x1'")
    yield covers(f"`survival_model` {call}", terms, np.exp(0.5), "hazard_ratio")


def _inspected(random: Random, failure: np.ndarray) -> dict[str, Any]:
    """Every quarter of a unit of time, up to a random last visit."""
    seen = np.floor(4 * random.uniform(0.25, 4, failure.shape)) / 4
    low = np.minimum(np.floor(4 * failure) / 4, seen)
    return {"time_low": low, "time_high": np.where(low < seen, low + 0.25, np.nan)}


def parametric_models(random: Random, replicates: int) -> Iterator[Rate]:
    shape = (replicates, 100)
    x = random.normal(size=shape)
    x[:, 0] = 0  # The subject whose survival is read.
    fit = partial(by_group, visstat.survival_model, "rows", x1=x, at=1, term="x1", share=0.1)
    families = {
        "weibull": scipy.stats.weibull_min(2),
        "exponential": scipy.stats.expon(),
        "lognormal": scipy.stats.lognorm(1),
        "loglogistic": scipy.stats.fisk(2),
    }
    for model, truth in families.items():
        observe, how = (
            (_inspected, ", interval-censored") if model == "loglogistic" else (follow_up, "")
        )
        table = fit(**observe(random, truth.rvs(shape, random)), model=model)
        yield covers(f"`survival_model` {model}, 100 subjects{how}", table, truth.sf(1))
        yield covers("its `time_ratio`", table, 1, "time_ratio")
        yield covers("its `quantile` at a `share` of 0.1", table, truth.ppf(0.1), "quantile")
        if model == "weibull":
            yield covers("its `shape`", table, 2, "shape")
            yield covers("its `hazard_ratio`", table, 1, "hazard_ratio")
            yield rejects("its note on `fit_gap`", ~table["note"].str.contains("fit_gap"))
    subjects = follow_up(random, random.weibull(2, shape))
    table = fit(**subjects, weight=random.uniform(1, 3, shape))
    yield covers("`survival_model` with `weight`, 100 subjects", table, np.exp(-1))
    twice = {name: np.tile(values, 2) for name, values in (subjects | {"x1": x}).items()}
    table = fit(**twice, subject=np.arange(200) % 100)
    call = "`survival_model` with `subject`, 100 seen twice: `time_ratio`"
    yield covers(call, table, 1, "time_ratio", slack=0.035)


def turnbull_curves(random: Random, replicates: int) -> Iterator[Rate]:
    failure = random.exponential(size=(replicates, 100))
    visits = random.uniform(0.05, 0.6, (7, *failure.shape)).cumsum(axis=0)
    irregular = {
        "time_low": np.fmax.reduce(np.where(visits < failure, visits, np.nan)),
        "time_high": np.fmin.reduce(np.where(visits >= failure, visits, np.nan)),
    }
    for how, bounds in {"regular": _inspected(random, failure), "irregular": irregular}.items():
        table = by_group(visstat.survival_model, "rows", **bounds, at=1, model="turnbull")
        yield covers(f"`survival_model` turnbull, 100 subjects, {how} visits", table, np.exp(-1))
        yield covers("its `quantile`", table, np.log(2), "quantile")


def flexible_models(random: Random, replicates: int) -> Iterator[Rate]:
    shape, fit = (5, 200), partial(by_group, visstat.survival_model, "rows", at=1, term="x1")
    for model in ("spline", "piecewise", "generalized-gamma"):
        tables = []
        for _ in range(replicates // shape[0]):
            x = random.normal(size=shape) * (np.arange(shape[1]) > 0)
            tables.append(
                fit(**follow_up(random, random.exponential(size=shape)), x1=x, model=model)
            )
        table = pd.concat(tables)
        yield covers(f"`survival_model` {model}, 200 subjects", table, np.exp(-1))
        yield covers("its `coef`", table, 0, "coef")
        yield covers("its `quantile`", table, np.log(2), "quantile")


def regressions(random: Random, replicates: int) -> Iterator[Rate]:
    """The first row, whose prediction is read, has predictors of 0."""
    fit, shape = partial(by_group, visstat.regression, "rows", term="x1"), (replicates, 200)
    x, subject = random.normal(size=shape), np.arange(200) // 4
    x[:, 0] = 0
    outcomes = {
        "linear": (random.normal(x / 2), 0),
        "logistic": (random.logistic(x / 2) > 0, 0.5),
        "poisson": (random.poisson(np.exp(x / 2)), 1),
    }
    null = {"linear": x, "logistic": x > 0.5, "poisson": random.poisson(1, shape)}
    for model, (outcome, mean) in outcomes.items():
        table = fit(outcome=outcome, x1=x, model=model)
        yield covers(f"`regression` {model}, 200 rows", table, 0.5, "coef")
        yield covers("its `prediction`", table, mean, "prediction")
        unrelated = {"x1": subject % 4, "categorical": "x1", "term": "x1=1"}
        table = fit(outcome=null[model], **unrelated, model=model)
        yield from (rejects(f"its `{p}`, 4 categories", table[p]) for p in ("factor_p", "model_p"))
    shared = random.normal(size=(replicates, 50))[:, subject] + random.normal(size=shape)
    for model, outcome in (("linear", shared), ("logistic", shared > 0)):
        table = fit(outcome=outcome, x1=subject % 2, subject=subject, model=model)
        yield rejects(f"`regression` {model} `p`, 50 subjects of 4 rows", table["p"])
    table = fit(outcome=outcomes["linear"][0], x1=x, weight=random.lognormal(0, 0.8, shape))
    yield covers("`regression` linear with `weight`", table, 0.5, "coef", slack=0.02)
