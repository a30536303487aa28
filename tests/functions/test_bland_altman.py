import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tabpy_visstat import InputError, bland_altman
from tests.support import close

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.uniform(50, 150, 40)
A = TRUTH + RANDOM.normal(0, 3, 40)
B = 1.1 * TRUTH + RANDOM.normal(0, 3, 40)
SUBJECT = np.arange(40) % 9
Z = stats.norm.ppf(0.975)
LIMITS = ("lower_limit", "upper_limit")
INTERVALS = ("lower_limit_lower", "lower_limit_upper", "upper_limit_lower", "upper_limit_upper")
MODELS = [
    {},
    {"interval": "approximate"},
    {"limits": "regression"},
    {"limits": "v-shaped"},
    {"subject": SUBJECT},
    {"subject": SUBJECT, "replicates": "constant"},
]


def first(*outputs, a=A, b=B, **more):
    return [bland_altman(a=a, b=b, **more, output=output)[0] for output in outputs]


def test_bias_and_limits_match_scipy():
    d = A - B
    assert bland_altman(a=A, b=B) == close(d)
    assert bland_altman(a=A, b=B, output="mean") == close((A + B) / 2)
    expected = stats.ttest_rel(A, B).confidence_interval(0.9)
    assert first("bias_lower", "bias_upper", confidence=0.9) == close(expected)
    lower, upper = stats.norm.interval(0.8, d.mean(), d.std(ddof=1))
    assert first(*LIMITS, coverage=80) == close([lower, upper])
    outside = bland_altman(a=A, b=B, coverage=80, output="outside")
    assert outside == ((d < lower) | (d > upper)).tolist()


def test_exact_intervals_match_r():
    # qt(c(0.025, 0.975), 39, qnorm(0.975) * sqrt(40)) / sqrt(40)
    near, far = 1.5091811, 2.6212890
    bias, sd = first("bias", "sd")
    assert first(*INTERVALS) == close(bias + sd * np.array([-far, -near, near, far]), 1e-5)


def test_proportional_bias_matches_scipy():
    mean = (A + B) / 2
    fit = stats.linregress(mean, A - B)
    assert first("intercept", "slope", "slope_p") == close([fit.intercept, fit.slope, fit.pvalue])
    line = fit.intercept + fit.slope * mean
    spread = stats.linregress(mean, np.abs(A - B - line))
    assert first("spread_slope", "spread_p") == close([spread.slope, spread.pvalue])
    for limits, sd in {
        "regression": np.std(A - B - line, ddof=2),
        "v-shaped": np.sqrt(np.pi / 2) * (spread.intercept + spread.slope * mean),
    }.items():
        assert bland_altman(a=A, b=B, limits=limits, output="upper_limit") == close(line + Z * sd)


def test_with_subjects_the_slope_is_that_of_their_means():
    means = pd.DataFrame({"a": A, "b": B}).groupby(SUBJECT).mean()
    expected = first("slope", "slope_p", a=means.a, b=means.b)
    for replicates in ("varying", "constant"):
        assert first("slope", "slope_p", subject=SUBJECT, replicates=replicates) == close(expected)


def test_concordance_is_lins():
    expected = 2 * np.cov(A, B, ddof=0)[0, 1] / (A.var() + B.var() + (A.mean() - B.mean()) ** 2)
    assert first("concordance") == close([expected])
    assert first("concordance", b=A) == [1]


@pytest.mark.parametrize("model", MODELS)
def test_log_scales_are_the_analysis_of_the_logarithms(model):
    outputs = ("mean", "difference", "bias", "sd", *LIMITS, *INTERVALS, "trend", "corrected")
    logs = first(*outputs, a=np.log2(A), b=np.log2(B), **model)
    assert first(*outputs, scale="log2", **model) == close(logs)
    assert first(*outputs, scale="ratio", **model) == close(np.exp2(logs))


def test_percent_is_of_the_mean():
    assert bland_altman(a=[110, 5, -3], b=[90, 5, 3], scale="percent") == close([20, 0, None])
    assert "mean other than 0" in first("note", a=[-3, 1], b=[3, 1], scale="percent")[0]


def test_a_zero_has_no_ratio_and_changes_nothing_else():
    marks = {"a": [5, *A], "b": [0, *B], "scale": "ratio"}
    assert first("difference", "trend", "outside", **marks) == [None] * 3
    assert "needs readings above 0. 1 mark was left out" in first("note", **marks)[0]
    assert first(*LIMITS, **marks) == close(first(*LIMITS, scale="ratio"))


@pytest.mark.parametrize("replicates", ["varying", "constant"])
def test_subjects_with_one_pair_each_give_the_plain_limits(replicates):
    outputs = ("bias", "bias_lower", *LIMITS)
    once = {"subject": range(40), "replicates": replicates}
    assert first(*outputs, **once) == close(first(*outputs))
    assert first("repeatability_a", **once) == [None]
    assert "no repeatability" in first("note", **once)[0]


def test_readings_of_a_constant_truth_need_not_be_paired():
    outputs = ("bias", *LIMITS, *INTERVALS, "repeatability_a", "repeatability_b", "slope")
    apart = {"a": [*A, *[None] * 40, 7], "b": [*[None] * 40, *B, None]}
    apart["subject"] = [*SUBJECT, *SUBJECT, 99]
    for scale in ("difference", "percent"):
        options = {"replicates": "constant", "scale": scale}
        expected = first(*outputs, subject=SUBJECT, **options)
        assert first(*outputs, **apart, **options) == close(expected)
    notes = bland_altman(**apart, replicates="constant", output="note")
    assert "used, but has no difference" in notes[0]
    assert "only one method" in notes[-1]


def test_repeatability_of_duplicates():
    # The variance within subjects is the sum of squared differences over 2n: (4 + 16) / 4 for a.
    marks = {"a": [10, 12, 20, 24], "b": [10, 11, 20, 21], "subject": [1, 1, 2, 2]}
    assert first("repeatability_a", "repeatability_b", **marks) == close([Z * 10**0.5, Z])


@pytest.mark.parametrize(
    "model",
    [
        {},
        {"limits": "regression"},
        {"limits": "regression", "interval": "approximate"},
        {"limits": "v-shaped"},
        {"subject": "subject"},
        {"subject": "subject", "replicates": "constant"},
    ],
)
def test_intervals_hold_the_true_lines_as_often_as_stated(model):
    random, studies, n = np.random.default_rng(1), 1500, 120
    mean, subject = np.linspace(10, 20, n), np.arange(n) // 2 % 40
    sd = mean / 10 if model.get("limits") == "v-shaped" else np.ones(n)
    errors = random.normal(0, sd / np.sqrt(2), (2, studies, n))
    if "subject" in model:
        errors *= 0.6
        errors[0] += 0.8 * random.normal(size=(studies, 40))[:, subject]
        mean = 10 + subject
    else:
        errors -= errors.mean(axis=0)
    marks = {"a": (mean + errors[0]).ravel(), "b": (mean + errors[1]).ravel()}
    marks["group"] = np.arange(studies).repeat(n)
    marks |= model | ({"subject": np.tile(subject, studies)} if "subject" in model else {})
    at = 100
    for line, truth in (("bias", 0), ("upper_limit", Z * sd[at])):
        low, high = (
            np.array(bland_altman(**marks, output=f"{line}_{end}")[at::n])
            for end in ("lower", "upper")
        )
        assert np.mean((low < truth) & (truth < high)) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("shift", "unit"), [(1e9, 1), (0, 1e-9), (0, 1e60)])
def test_results_follow_shifts_and_units(model, shift, unit):
    moved = {"a": shift + unit * A, "b": shift + unit * B}
    outputs = ("bias_lower", *INTERVALS, "trend")
    actual = np.array(first(*outputs, **moved, **model)) / unit
    assert actual == pytest.approx(first(*outputs, **model), abs=1e-5)
    pure = ("slope", "slope_p", "concordance")
    assert first(*pure, **moved, **model) == close(first(*pure, **model), 1e-5)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "marks", [{"b": A + 0.1}, {"b": A * 1.1, "scale": "ratio"}, {"b": A * 1.1, "scale": "percent"}]
)
def test_rounding_noise_is_not_spread(model, marks):
    if model.get("replicates") == "constant":
        readings = A[SUBJECT]
        marks = marks | {"a": readings, "b": marks["b"][SUBJECT]}
    assert first(*LIMITS, *INTERVALS, "outside", "slope_p", **marks, **model) == [None] * 8
    assert first("bias", **marks, **model) != [""]
    assert first("note", **marks, **model) != [""]


def test_one_mark_keeps_its_place_in_the_plot_and_points_at_compute_using():
    assert first("mean", "difference", *LIMITS, "trend", a=[5], b=[3]) == [4, 2, None, None, None]
    assert "Compute Using" in first("note", a=[5], b=[3])[0]


def test_a_fitted_spread_below_zero_has_no_limits():
    d = np.array([0, 0, 0, 0, 0, 0, 9, -9])
    mean = np.array([1, 2, 3, 4, 5, 6, 7, 7])
    marks = {"a": mean + d / 2, "b": mean - d / 2, "limits": "v-shaped"}
    assert first("bias", "upper_limit", **marks) == [0, None]
    assert "below 0" in first("note", **marks)[0]
    assert bland_altman(**marks, output="upper_limit")[-1] > 0


def test_ties_get_one_trend_in_any_order():
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(8)
        mean, d = 1 + order // 4, order + 1
        trend = bland_altman(a=mean + d / 2, b=mean - d / 2, span=0.5, output="trend")
        assert trend == close(np.where(mean == 1, 2.5, 6.5))


@pytest.mark.parametrize("limits", ["constant", "regression", "v-shaped"])
def test_the_groups_table_gives_the_lines_at_the_average_mean(limits):
    frame = pd.DataFrame({"x": A, "y": B, "site": SUBJECT % 2})
    arguments = {"table": frame, "a": "x", "b": "y", "group": "site", "limits": limits}
    expected = bland_altman(**arguments).groupby("site")[["bias", *LIMITS, "slope", "n"]].mean()
    actual = bland_altman(**arguments, output="groups").set_index("site")
    assert actual[expected.columns].to_numpy() == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"subject": SUBJECT, "limits": "regression"}, "cannot go with subject"),
        ({"replicates": "constant"}, "replicates needs subject"),
        ({"output": "repeatability_a"}, "needs subject"),
        ({"span": 40}, "span must be a share from 0.01 to 1"),
    ],
)
def test_wrong_formulas_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        bland_altman(a=A, b=B, **arguments)


def test_v_shaped_limits_that_close_to_a_point_are_null():
    """Two pairs share a mean, so the line passes through the third and leaves it no spread."""
    call = {"a": [41, 54, 37], "b": [39, 82, 43], "limits": "v-shaped"}
    # The other two lie 4 from the line, and a mean distance is sqrt(2 / pi) of an SD.
    sd = pytest.approx(4 * (np.pi / 2) ** 0.5)
    assert bland_altman(**call, output="sd") == [sd, None, sd]
    assert bland_altman(**call, output="upper_limit")[1] is None
