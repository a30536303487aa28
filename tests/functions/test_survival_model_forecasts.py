"""What survival_model says of the time ahead, its flexible models, and its warnings."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from lifelines import datasets
from scipy import integrate, optimize, stats

from tabpy_visstat import survival_model
from tabpy_visstat.stats.survival.parametric import flexible
from tests.support import close

LUNG = {"time": "time", "event": "status", "predictors": ["age", "sex"], "term": "sex"}
FLEXIBLE = ["spline", "piecewise", "generalized-gamma"]


def subscribers(seed=0, size=1500):
    """Synthetic. Monthly customers leave early; those on long contracts leave late and seldom."""
    random = np.random.default_rng(seed)
    monthly = np.arange(size) % 2 == 0
    leaves = np.where(monthly, 50 * random.weibull(0.7, size), 105 * random.weibull(6, size))
    seen = random.uniform(1, 72, size)
    contract = np.where(monthly, "Monthly", "Two year")
    return pd.DataFrame(
        {"months": np.minimum(leaves, seen), "left": leaves < seen, "contract": contract}
    )


def test_exponential_forecasts_follow_from_the_rate():
    data = {"t": [2, 3, 5, 10], "e": [1, 0, 1, 0], "fee": [9, 10, 9, 30]}
    call = {"time": "t", "event": "e", "revenue": "fee", "ahead": 50, "discount": 0.01}
    rows = survival_model(table=data, **call, model="exponential")
    rate = 0.1 + np.log(1.01)
    value = (1 - np.exp(-50 * rate)) / rate
    assert rows["survival_ahead"] == close([0, np.exp(-5)] * 2)
    assert rows["remaining"] == close([0, 10 * (1 - np.exp(-5))] * 2)
    assert rows["lifetime_value"] == close([0, 10 * value, 0, 30 * value])


@pytest.mark.parametrize("ahead", [400, 1e7])
@pytest.mark.parametrize("model", ["weibull", "lognormal", "loglogistic", *FLEXIBLE])
def test_every_output_is_read_from_the_same_curve(model, ahead):
    """A subject who is scored at many times traces the curve, for Simpson's rule."""
    since = np.geomspace(1e-6, ahead, 4001)
    new = pd.DataFrame(
        {"time": [0, 150, *(150 + since)], "status": 0, "age": 60, "sex": 2, "fit": 0}
    )
    data = pd.concat([datasets.load_lung().assign(fit=1), new], ignore_index=True)
    more = {"ahead": ahead, "horizon": ahead, "revenue": 3, "discount": 0.001, "share": 0.3}
    rows = survival_model(table=data, **LUNG, **more, train="fit", model=model)
    newcomer, row, later = rows.iloc[228], rows.iloc[229], rows.iloc[230:]
    lasting = later["survival"].to_numpy() / row["survival"]
    assert row["survival_ahead"] == pytest.approx(lasting[-1])
    assert row["remaining"] == pytest.approx(integrate.simpson(lasting, x=since), 1e-5)
    discounted = integrate.simpson(lasting * np.exp(-since * np.log(1.001)), x=since)
    assert row["lifetime_value"] == pytest.approx(3 * discounted, 1e-5)
    assert newcomer["remaining"] == pytest.approx(newcomer["rmst"])
    assert np.interp(row["quantile"], later["time"], later["survival"]) == pytest.approx(0.7, 1e-4)
    assert row["hazard"] == pytest.approx((1 - lasting[800]) / since[800], 1e-3)
    assert rows["remaining"].notna().all()


def test_a_subject_known_only_by_a_lower_bound_is_live():
    call = {"time_low": [1, 2, 4], "time_high": [2, None, 4], "model": "exponential"}
    rate = survival_model(**call, output="hazard")[0]
    assert survival_model(**call, ahead=3, output="survival_ahead") == close(
        [0, np.exp(-3 * rate), 0]
    )


def test_piecewise_is_a_poisson_regression_on_split_times():
    # split <- survSplit(Surv(time, status) ~ age + sex, lung, cut = c(180, 363), episode = "piece")
    # glm(status ~ factor(piece) + age + sex + offset(log(time - tstart)), poisson, split)
    call = LUNG | {"model": "piecewise", "knots": "180,363", "at": 5000}
    row = survival_model(table=datasets.load_lung(), **call).iloc[0]
    expected = [0.5076496824, 0.1671688560, np.exp(-0.5076496824), 0.004692901849]
    assert row[["coef", "se", "hazard_ratio", "hazard"]].tolist() == close(expected)
    assert np.isnan(row["time_ratio"])


def royston_parmar(knots):
    """In the truncated power basis of Royston and Parmar (2002)."""
    knots = np.log(knots) - 5

    def curve(time, location, form):
        y = np.log(time) - 5
        cubes = np.maximum(y - knots[:, np.newaxis], 0) ** 3
        share = (knots[-1] - knots[1:-1, np.newaxis]) / np.ptp(knots)
        basis = cubes[1:-1] - share * cubes[0] - (1 - share) * cubes[-1]
        return np.exp(-np.exp((1 + form[0]) * y + form[1:] @ basis - location))

    return curve


def stacy(time, location, form):
    scale, skew = np.exp(form[0]), 1 + form[1]
    size = np.exp(5 + location) * skew ** (2 * scale / skew)
    return stats.gengamma.sf(time, skew**-2, skew / scale, scale=size)


@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize("model", ["spline", "generalized-gamma"])
def test_flexible_fits_match_a_plain_search_with_late_entry(model, bounded):
    lung = datasets.load_lung()
    ended, time = lung["status"].to_numpy() == 1, lung["time"].to_numpy(float)
    low, high = time - 4 * ended * bounded, np.where(ended, time, np.inf)
    entry, sex = (low / 3) * (np.arange(228) % 2), lung["sex"].to_numpy() - 1.5
    curve = royston_parmar([5, 200, 883]) if model == "spline" else stacy

    def survival(at, parameters, of=sex):
        return curve(at, parameters[0] + parameters[1] * of, parameters[2:])

    def loss(parameters):
        width = 4 if bounded else 0.002
        start = time - (4 if bounded else 0.001)
        within = (survival(start, parameters) - survival(start + width, parameters)) / width
        chance = np.where(ended, within * (4 if bounded else 1), survival(time, parameters))
        return -np.log(chance / survival(np.maximum(entry, 1e-9), parameters)).sum()

    best = optimize.fmin(loss, [0.5, 0.3, 0.1, 0.01], xtol=1e-6, ftol=1e-8, maxfun=3000, disp=False)
    nudges = 1e-3 * np.eye(4)
    bend = [
        [
            loss(best + a + b) - loss(best + a - b) - loss(best - a + b) + loss(best - a - b)
            for a in nudges
        ]
        for b in nudges
    ]
    covariance = np.linalg.inv(np.array(bend) / 4e-6)

    def z(parameters):
        return np.log(-np.log(survival(np.array([600.0]), parameters, sex[0])))[0]

    slope = np.array([z(best + by) - z(best - by) for by in nudges]) / 2e-3
    lower = np.exp(-np.exp(z(best) + 1.959964 * np.sqrt(slope @ covariance @ slope)))
    data = pd.DataFrame(
        {"low": low, "high": np.where(ended, high, np.nan), "entry": entry, "sex": sex}
    )
    call = {"time_low": "low", "time_high": "high", "entry": "entry", "x1": "sex", "at": 600}
    call["term"] = "sex"
    row = survival_model(
        table=data, **call, model=model, knots=200 if model == "spline" else None
    ).iloc[0]
    assert row["log_likelihood"] == pytest.approx(-loss(best), abs=1e-5)
    assert row["aic"] == pytest.approx(2 * (4 + loss(best)))
    expected = [best[1], np.sqrt(covariance[1, 1]), lower]
    assert row[["coef", "se", "lower"]].tolist() == close(expected, 2e-3)


def test_the_generalized_gamma_follows_a_negative_skew():
    time = 1 / np.random.default_rng(0).weibull(2, 400)
    order, power, _, size = stats.gengamma.fit(time, 1, -2, floc=0)
    curve = stats.gengamma(order, power, scale=size)
    row = survival_model(table={"t": time}, time="t", model="generalized-gamma", at=3, share=0.9)
    actual = [row[name][0] for name in ("log_likelihood", "survival", "quantile")]
    assert actual == close([curve.logpdf(time).sum(), curve.sf(3), curve.ppf(0.9)], 1e-3)


@pytest.mark.parametrize("model", FLEXIBLE)
def test_lifelines_itself_reaches_the_maximum(model, monkeypatch):
    moves, maximise = [], flexible.maximise

    def watched(likelihood, x, start, *more, **named):
        fit = maximise(likelihood, x, start, *more, **named)
        moves.append(np.abs(fit.parameters - start).max())
        return fit

    monkeypatch.setattr(flexible, "maximise", watched)
    assert survival_model(table=datasets.load_lung(), **LUNG, model=model)["aic"].notna().all()
    assert moves == [pytest.approx(0, abs=2e-3)]


def test_the_classic_models_do_not_load_lifelines():
    code = "import sys, tabpy_visstat as v; v.survival_model(time=[1, 2, 4]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in loaded and "lifelines" not in loaded


@pytest.mark.parametrize("model", FLEXIBLE)
def test_flexible_models_fit_each_group_alone_and_pass_over_a_category_without_events(model):
    lung = datasets.load_lung().assign(plan="a", part="lung")
    extra = [lung[:5].assign(plan="b", status=0), lung[:5].assign(part="none", status=0)]
    call = LUNG | {"model": model, "horizon": 500}
    expected = survival_model(table=lung, **call)["upper"]
    call["predictors"] = ["age", "sex", "plan"]
    rows = survival_model(table=pd.concat([lung, *extra]), **call, group="part")
    assert rows["upper"][:228].tolist() == close(expected, 1e-4)
    assert rows["upper"][228:].isna().all()
    assert "No finite coefficient for plan=b" in rows["note"].iloc[0]
    assert "no events" in rows["note"].iloc[-1]


@pytest.mark.parametrize("model", ["spline", "piecewise"])
def test_a_piece_without_events_is_null(model):
    call = {"time": [1, 2, 3, 5, 8], "model": model, "knots": [2, 9]}
    assert survival_model(**call) == [None] * 5
    assert "Each piece between the knots" in survival_model(**call, output="note")[0]


def test_the_fit_gap_matches_r():
    # fit <- survreg(Surv(time, status) ~ 1, lung); km <- survfit(Surv(time, status) ~ 1, lung)
    # max(abs(km$surv - 1 + psurvreg(km$time, coef(fit), fit$scale)))
    row = survival_model(table=datasets.load_lung(), time="time", event="status").iloc[0]
    assert (row["fit_gap"], row["note"]) == (pytest.approx(0.02850909332), "")


@pytest.mark.parametrize("late", [False, True])
def test_a_poor_fit_is_noted_and_a_good_one_is_not(late):
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    time, entry = np.exp(x + random.normal(size=3000)), late * random.uniform(0.1, 1, 3000)
    data = pd.DataFrame({"t": time, "x": x, "entry": entry})[time > entry]
    call = {"table": data, "time": "t", "x1": "x", "entry": "entry", "output": "groups"}
    poor, good = (
        survival_model(**call, model=name).iloc[0] for name in ("exponential", "lognormal")
    )
    assert "leaves the Kaplan-Meier" in poor["note"]
    assert good["note"] == "This model has no shape."
    assert good["fit_gap"] < poor["fit_gap"]


def test_forecasts_that_swap_two_groups_say_so_and_a_predictor_keeps_their_order():
    call = {"table": subscribers(), "time": "months", "event": "left", "at": 180}

    def by_contract(**more):
        return survival_model(**call, **more).groupby("contract").first()

    grouped, shared = by_contract(group="contract"), by_contract(x1="contract")
    assert grouped["survival"]["Two year"] < grouped["survival"]["Monthly"]
    assert "Do not rank the groups" in grouped["note"]["Two year"]
    assert grouped["note"]["Monthly"] == ""
    assert shared["survival"]["Two year"] > shared["survival"]["Monthly"]


def test_a_forecast_that_rests_on_a_rising_hazard_says_so_without_the_other_group():
    data = subscribers().query("contract == 'Two year'")
    call = {"table": data, "time": "months", "event": "left", "horizon": 180}
    assert "rises to more than twice" in survival_model(**call, output="curve")["note"].iloc[-1]
    assert "rises" not in survival_model(**call, model="piecewise")["note"].iloc[0]


def test_a_segment_that_leaves_late_is_noted_among_300_customers():
    call = {"time": "months", "event": "left", "x1": "contract", "output": "groups"}
    random = np.random.default_rng(0)

    def share_noted(late_shape):
        notes = []
        for _ in range(40):
            long = np.arange(300) % 2 == 0
            leaves = np.where(
                long, 65 * random.weibull(late_shape, 300), 20 * random.weibull(1, 300)
            )
            seen = random.uniform(1, 72, 300)
            data = {"months": np.minimum(leaves, seen), "left": leaves < seen, "contract": long}
            notes += survival_model(table=data, **call)["note"]
        return np.mean(["The categories of contract have curves of different" in n for n in notes])

    assert share_noted(5) > 0.9
    assert share_noted(1) < 0.06


def test_a_splines_knots_are_the_same_for_marks_as_for_their_rows():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"t": random.integers(1, 6, 400), "age": random.integers(0, 40, 400)})
    rows["left"] = random.random(400) < np.where(rows["age"] < 15, 0.5, 0.95)
    marks = rows.groupby(["t", "age"], as_index=False)["left"].agg(["sum", "size"])
    call = {"time": "t", "x1": "age", "splines": "age", "output": "terms"}
    expected = survival_model(table=rows, event="left", **call)["coef"]
    actual = survival_model(table=marks, event_count="sum", count="size", **call)["coef"]
    assert actual.tolist() == close(expected.tolist()) and actual.notna().all()
