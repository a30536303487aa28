from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from tabpy_visstat import InputError, regression
from tests.support import ROOT

CUSTOMERS = pd.read_csv(ROOT / "workbooks" / "customers.csv").assign(
    Site=lambda d: (d.index + 1) % 40, Weight=lambda d: 1 + d["Age"] % 4
)
# Written by regression_in_r.R, with R 4.2.2 and sandwich 3.0.
IN_R = pd.read_csv(Path(__file__).with_name("regression_in_r.csv"), keep_default_na=False)
MODELS = {
    "linear": {"outcome": "Days"},
    "logistic": {"outcome": "Churned"},
    "poisson": {"outcome": "Tickets", "exposure": "Days"},
}
CASES = {
    "plain": {},
    "subject": {"subject": "Site"},
    "weight": {"weight": "Weight"},
    "both": {"subject": "Site", "weight": "Weight"},
    "interaction": {"interactions": "Age*Plan"},
    "spline": {"interactions": "Age*Plan", "splines": "Age"},
}
EVERY_MODEL = pytest.mark.parametrize("model", MODELS)
EVERY_CASE = pytest.mark.parametrize("case", CASES)


def fit(model, output, table=CUSTOMERS, **more):
    arguments = {"predictors": ["Age", "Plan"], **MODELS[model], **more}
    return regression(table=table, model=model, output=output, **arguments)


def assert_same(ours, theirs):
    numbers = theirs.select_dtypes("number").columns.intersection(ours.columns)
    assert theirs[numbers].notna().any(axis=None)
    np.testing.assert_allclose(*(t[numbers].to_numpy(float) for t in (ours, theirs)), 1e-6, 1e-9)


@EVERY_MODEL
@EVERY_CASE
def test_results_match_r(model, case):
    ours = {}
    for table, rows in (("rows", 3), ("terms", None), ("model", 1)):
        ours |= fit(model, table, **CASES[case])[:rows].to_dict("list")
    expected = IN_R.query("model == @model and case == @case")
    assert len(expected) == 11
    for output, values in zip(expected["output"], expected["values"], strict=True):
        theirs = [*map(float, values.split())]
        # A p-value of 1e-160 magnifies the last digit of its z.
        tolerance = 1e-4 if output.endswith("p") else 1e-6
        assert ours[output] == pytest.approx(theirs, rel=tolerance, abs=0, nan_ok=True), output


def test_nists_longley_data_gives_the_certified_values():
    table = sm.datasets.longley.load_pandas().data
    names = {"table": table, "outcome": "TOTEMP", "predictors": [*table.columns[1:]]}
    coef = """-3482258.63459582 15.0618722713733 -0.358191792925910E-01 -2.02022980381683
        -1.03322686717359 -0.511041056535807E-01 1829.15146461355"""
    se = """890420.383607373 84.9149257747669 0.334910077722432E-01 0.488399681651699
        0.214274163161675 0.226073200069370 455.478499142212"""
    terms = regression(**names, output="terms")
    assert terms["coef"].tolist() == pytest.approx([*map(float, coef.split())], rel=1e-12, abs=0)
    assert terms["se"].tolist() == pytest.approx([*map(float, se.split())], rel=1e-11, abs=0)
    r_squared = regression(**names, output="model")["r_squared"][0]
    assert r_squared == pytest.approx(0.995479004577296, rel=1e-14)


def test_nists_norris_data_gives_the_certified_values():
    # NIST's Statistical Reference Datasets: calibration of ozone monitors, as pairs of y and x.
    pairs = """0.1 0.2 338.8 337.4 118.1 118.2 888.0 884.6 9.2 10.1 228.1 226.5 668.5 666.3 998.5
        996.3 449.1 448.6 778.9 777.0 559.2 558.2 0.3 0.4 0.1 0.6 778.1 775.5 668.8 666.9
        339.3 338.0 448.9 447.5 10.8 11.6 557.7 556.0 228.3 228.1 998.0 995.8 888.8 887.6
        119.6 120.2 0.3 0.3 0.6 0.3 557.6 556.8 339.3 339.1 888.0 887.2 998.5 999.0 778.9
        779.0 10.2 11.1 117.6 118.3 228.9 229.2 668.4 669.1 449.2 448.9 0.2 0.5"""
    y, x = np.array(pairs.split(), float).reshape(-1, 2).T
    terms = regression(table={"y": y, "x": x}, outcome="y", predictors="x", output="terms")
    assert terms["coef"] == pytest.approx([-0.262323073774029, 1.00211681802045], rel=1e-11)
    assert terms["se"] == pytest.approx([0.232818234301152, 0.429796848199937e-3], rel=1e-11)
    assert regression(outcome=y, x1=x, output="r_squared")[0] == pytest.approx(0.999993745883712)


@EVERY_MODEL
@EVERY_CASE
def test_collapsed_marks_give_the_answer_of_their_rows(model, case):
    rows = CUSTOMERS.assign(Age=CUSTOMERS["Age"] // 10, Site=CUSTOMERS["Site"] % 12)
    rows = rows.assign(Weight=1 + rows["Age"] % 2, Train=rows["Site"] > 1)
    outcome, keys = MODELS[model]["outcome"], ["Age", "Plan", "Site", "Weight", "Train"]
    summaries = {"Y": "mean", "N": "size", "SD": "std"}
    if model == "poisson":
        rows["Days"] = 1 + rows["Days"] // 400
        keys += ["Tickets", "Days"]
    if model == "logistic":
        summaries["Y"] = "sum"
    marks = rows.assign(Y=rows[outcome]).groupby(keys)["Y"].agg(**summaries).reset_index()
    counted = {"outcome": "Y", "count": "N"} | ({"sd": "SD"} if model == "linear" else {})
    counted |= {"frequency": True} if model == "poisson" else {}
    assert marks["N"].max() > 2
    for table in ("terms", "model"):
        more = CASES[case] | {"train": "Train"}
        assert_same(fit(model, table, marks, **more, **counted), fit(model, table, rows, **more))


@EVERY_MODEL
@EVERY_CASE
def test_groups_with_different_categories_equal_separate_calls(model, case):
    table = CUSTOMERS.assign(Part=CUSTOMERS.index % 3)
    table = table[(table["Part"] != 1) | (table["Plan"] != "Basic")]
    table["Plan"] = table["Plan"].where(table["Part"] != 2, "Old " + table["Plan"])
    for output in ("terms", "rows"):
        together = fit(model, output, table, group="Part", **CASES[case])
        for part, rows in table.groupby("Part"):
            own, alone = together[together["Part"] == part], fit(model, output, rows, **CASES[case])
            assert_same(own, alone)
            assert output == "rows" or own["term"].tolist() == alone["term"].tolist()


def test_a_predictor_of_many_categories_gives_each_ones_rate():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"c": rng.integers(0, 240, 5000), "y": rng.poisson(3, 5000)})
    table.loc[table["c"] == 0, "y"] = 0
    names = {"outcome": "y", "predictors": "c", "categorical": "c", "model": "poisson"}
    rows, by_category = regression(table=table, **names), table.groupby("c")["y"]
    rate, events = (by_category.transform(how).where(table["c"] > 0) for how in ("mean", "sum"))
    np.testing.assert_allclose(rows["prediction"], rate)
    np.testing.assert_allclose(
        rows["prediction_upper"], rate * np.exp(1.959964 / events**0.5), 1e-6
    )


def test_a_baseline_with_no_events_leaves_the_other_predictions():
    basic = CUSTOMERS["Plan"] == "Basic"
    table = CUSTOMERS.assign(Churned=CUSTOMERS["Churned"].mask(basic, 0))
    rows, others = fit("logistic", "rows", table), fit("logistic", "rows", table[~basic])
    limits = ["prediction", "prediction_lower", "prediction_upper"]
    assert_same(rows[~basic][limits], others[limits])
    assert rows[basic][limits].isna().all(axis=None)
    terms = fit("logistic", "terms", table)
    assert terms["coef"].notna().tolist() == [False, True, False, False]
    assert "No finite coefficient for intercept, Plan=" in terms["note"][0]


def test_rows_outside_train_are_scored_and_change_nothing():
    table = CUSTOMERS.assign(Train=CUSTOMERS.index < 200)
    more = {"splines": "Age"}
    rows = fit("linear", "rows", table, train="Train", **more)
    assert_same(
        fit("linear", "terms", table, train="Train", **more),
        fit("linear", "terms", table[:200], **more),
    )
    errors = (rows["Days"] - rows["prediction"])[200:]
    assert rows["test_error"][0] == pytest.approx((errors**2).mean() ** 0.5)


@pytest.mark.parametrize(
    ("arguments", "output", "value", "note"),
    [
        ({"x2": ["a"] * 4}, "coef", 1.1, "left out: x2."),
        ({"x2": [2, 4, 6, 8]}, "coef", 1.1, "left out: x2."),
        ({"outcome": [0.1, 0.2, 0.3, 0.4]}, "coef", 0.1, "fits exactly"),
        ({"outcome": [0.1, 0.2, 0.3, 0.4]}, "p", None, "fits exactly"),
        ({"outcome": [0.3, 0.1 + 0.2] * 2}, "r_squared", None, "fits exactly"),
        ({"outcome": [1, 3, None, None]}, "se", None, "too few rows"),
        ({"subject": ["a"] * 4}, "se", None, "too few rows or subjects"),
        ({"subject": [*"aabb"]}, "coef", 1.1, "fewer than 30 subjects"),
        ({"outcome": [0, 0, 1, 1], "model": "logistic"}, "coef", None, "predicted perfectly"),
        ({"outcome": [1] * 4, "model": "logistic"}, "coef", None, "Every outcome is the same"),
        ({"outcome": [0] * 4, "model": "poisson"}, "coef", None, "Every outcome is the same"),
        ({"outcome": [1, 50, 50, 1], "model": "poisson"}, "ratio", 1, "vary more than"),
        ({"x2": [*"abab"], "baseline": "x2=c"}, "coef", None, "baseline category of x2"),
    ],
)
def test_thin_or_doubtful_data_is_noted(arguments, output, value, note):
    arguments = {"outcome": [1, 3, 2, 5], "x1": [1, 2, 3, 4], "term": "x1"} | arguments
    assert regression(**arguments, output=output)[0] == pytest.approx(value)
    assert note in regression(**arguments, output="note")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"count": [2, 2, 2]}, "count needs sd"),
        ({"exposure": [1, 1, 1]}, "only for model='poisson'"),
        ({"model": "poisson", "count": [2] * 3, "sd": [0, 1, 0]}, "only for model='linear'"),
        ({"model": "logistic"}, "outcome is above 1 at mark 2"),
        ({"model": "logistic", "outcome": [0.2, 0.5, 1], "count": [5] * 3}, "For a share"),
        ({"model": "logistic", "outcome": [1, None, 1]}, "add ELSE 0"),
        ({"model": "poisson", "outcome": [1, 0.5, 2]}, "whole number of events"),
        ({"model": "poisson", "exposure": [1, 0, 1]}, "exposure of 0 at mark 2"),
        ({"outcome": [1, "high", 2]}, "outcome must be numbers, but mark 2"),
        ({"output": "ratio"}, "no ratios"),
        ({"weight": [1, 2, 1], "output": "aic"}, "no likelihood"),
        ({"spline_df": 4}, "spline_df needs splines"),
        ({"splines": "x1", "output": "coef"}, "term='x1=spline 1'"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        regression(**{"outcome": [1, 2, 4], "x1": [1, 2, 3]} | arguments)


@pytest.mark.parametrize("model", ["linear", "poisson"])
@pytest.mark.parametrize("seed", range(5))
def test_a_robust_error_that_is_only_rounding_is_null(model, seed):
    """The one subject of the baseline has a residual of 0, and so tells nothing of its spread."""
    outcome = np.random.default_rng(seed).poisson(9, 41) + 1
    data = {"y": outcome, "plan": ["a"] + ["b"] * 40, "id": range(41)}
    call = {"table": data, "outcome": "y", "x1": "plan", "subject": "id", "model": model}
    terms, rows = regression(**call, output="terms"), regression(**call)
    assert terms["se"][0] is terms["p"][0] is rows["prediction_upper"][0] is None
    assert terms["se"][1] > 0 and rows["prediction_upper"][1] > rows["prediction"][1]
    assert "no spread left" in rows["note"][0]


def test_poisson_recovers_from_a_step_that_overshoots_far():
    # coef(glm(y ~ x, poisson, weights = w))
    call = {"x1": [5, 4, 41, 1, 4, 8], "weight": [1000, 1, 1, 1000, 1000, 1000], "output": "coef"}
    found = regression(outcome=[0, 2, 1, 0, 0, 0], **call, model="poisson", term="x1")
    assert found[0] == pytest.approx(0.2077, abs=5e-5)


@pytest.mark.parametrize("seed", range(40))
def test_poisson_with_rare_events_and_a_skewed_predictor_solves_its_equations(seed):
    """At the maximum, the weighted residuals are orthogonal to each column."""
    random = np.random.default_rng(seed)
    x = random.lognormal(2, 1.5, 20)
    y = np.zeros(20)
    y[random.choice(20, 2, replace=False, p=x / x.sum())] = 1
    weight = np.where(y > 0, 1, 1000)
    fitted = np.array(regression(outcome=y, x1=x, weight=weight, model="poisson"), float)
    assert (weight * fitted) @ np.c_[y * 0 + 1, x] == pytest.approx([2, y @ x], rel=1e-6)


def test_a_poisson_total_beside_its_count_is_refused():
    totals = {"claims": [10, 30], "policies": [100, 600], "age": ["young", "old"]}
    call = {"outcome": "claims", "predictors": ["age"], "model": "poisson", "output": "terms"}
    with pytest.raises(InputError, match=r"frequency=true.*as exposure"):
        regression(table=totals, **call, count="policies")
    assert regression(table=totals, **call, exposure="policies")["ratio"][1] == pytest.approx(2)


@pytest.mark.parametrize(("new", "expected"), [(0, 3), (1, 3), (3, None)])
def test_test_error_is_not_that_of_a_few_of_the_held_out_rows(new, expected):
    # The model predicts 2 for a, and each held-out row is 5.
    call = {"outcome": [1, 3, 7] + [5] * 40, "x1": [*"aab"] + ["a"] * (40 - new) + ["c"] * new}
    call["train"] = [True] * 3 + [False] * 40
    assert regression(**call, output="test_error")[0] == pytest.approx(expected)
    assert ("Some held-out rows" in regression(**call, output="note")[0]) == bool(new)


def test_a_date_is_a_predictor_only_as_named_categories():
    call = {"outcome": [1, 3, 7, 9], "x1": ["2024-01-01", "2024-02-01"] * 2}
    with pytest.raises(InputError, match="x1 holds dates"):
        regression(**call)
    assert regression(**call, categorical="x1") == pytest.approx([4, 6, 4, 6])
