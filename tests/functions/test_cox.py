import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from tabpy_visstat import InputError, cox, km
from tabpy_visstat.functions.regression.design import Design
from tabpy_visstat.stats.survival.cox_likelihood import Point
from tests.support import close

# Therneau's three data sets, from the validation vignette of R's survival package.
SET_1 = {"time": [1, 1, 6, 6, 8, 9], "event": [1, 0, 1, 1, 0, 1], "x1": [1, 1, 1, 0, 0, 0]}
SET_2 = {
    "entry": [1, 2, 5, 2, 1, 7, 3, 4, 8, 8],
    "time": [2, 3, 6, 7, 8, 9, 9, 9, 14, 17],
    "event": [1, 1, 1, 1, 1, 1, 1, 0, 0, 0],
    "x1": [1, 0, 0, 1, 0, 1, 1, 1, 0, 0],
}
SET_3 = {
    "time": [1, 1, 2, 2, 2, 2, 3, 4, 5],
    "event": [1, 0, 1, 1, 1, 0, 0, 1, 0],
    "x1": [2, 0, 1, 1, 0, 1, 0, 1, 0],
    "weight": [1, 2, 3, 4, 3, 2, 1, 2, 1],
}
COLLAPSED = {
    "time": [1, 1, 2, 2, 3, 3],
    "count": [5, 2, 3, 3, 1, 6],
    "event_count": [5, 2, 3, 3, 1, 0],
    "x1": [1, 0, 1, 0, 1, 0],
}


def subjects(n, seed=0, whole=True):
    random = np.random.default_rng(seed)
    x1, x2 = random.normal(size=n), random.integers(0, 2, n)
    time = random.exponential(20 * np.exp(-0.7 * x1 + 0.4 * x2))
    event = (random.random(n) < 0.7).astype(int)
    return {"time": np.ceil(time) if whole else time, "event": event, "x1": x1, "x2": x2}


def table(columns, output, **options):
    named = {name: name for name in columns}
    return cox(table=pd.DataFrame(columns), **named, **options, output=output)


def first(output, **arguments):
    return cox(**arguments, output=output)[0]


@pytest.mark.parametrize(
    ("data", "ties", "coef", "log_likelihood", "information"),
    [
        (SET_1, "breslow", np.log((3 + 33**0.5) / 2), -3.8247495, 0.6341681),
        (SET_1, "efron", np.log(np.roots([1, 0, -23, -30]).max()), -3.3589748, 0.6126319),
        (SET_2, "breslow", -0.0845261, -9.3870151, 1.5869341),
        (SET_2, "efron", -0.0211052, -9.1691665, 1.5815121),
        (SET_3, "breslow", 0.8595574, -32.0210463, None),
        (SET_3, "efron", 0.8726042, -29.4167846, None),
    ],
)
def test_therneau_data_sets(data, ties, coef, log_likelihood, information):
    assert first("coef", **data, ties=ties) == pytest.approx(coef, abs=1e-7)
    assert first("log_likelihood", **data, ties=ties) == pytest.approx(log_likelihood, abs=1e-7)
    if information:  # With weights, se is the robust one.
        assert first("se", **data, ties=ties) ** -2 == pytest.approx(information, abs=1e-6)


def test_hazard_residuals_and_tests_follow_efron():
    # fit <- coxph(Surv(time, event) ~ x); basehaz(fit, FALSE); resid(fit); cox.zph(fit)
    baseline = table(SET_1, "baseline")
    assert baseline.time.tolist() == [0, 1, 6, 8, 9]
    assert baseline.cumulative_hazard[2] == pytest.approx(0.3655434)
    assert cox(**SET_1, output="martingale")[2] == pytest.approx(-0.4383414)
    assert first("ph_p", **SET_1) == pytest.approx(0.625, abs=1e-3)
    assert first("se", **SET_1, weight=[1] * 6) == pytest.approx(0.8779174)


def test_counts_are_not_weights():
    assert [first(name, **COLLAPSED) for name in ("coef", "se")] == close([1.41226, 0.5719], 1e-5)
    assert first("coef", **COLLAPSED, ties="breslow") == pytest.approx(1.18395, abs=1e-5)


@pytest.mark.parametrize("late", [False, True])
def test_lifelines_agrees_where_it_is_right(late):
    data = subjects(300, seed=1, whole=False)
    if late:
        data["entry"] = data["time"] * np.random.default_rng(2).random(300)
    theirs = CoxPHFitter().fit(
        pd.DataFrame(data), "time", "event", entry_col="entry" if late else None
    )
    terms = table(data, "terms")
    assert terms.coef.tolist() == close(theirs.params_, 1e-3)
    assert terms.se.tolist() == close(theirs.standard_errors_, 1e-3)
    if not late:
        assert first("concordance", **data) == pytest.approx(theirs.concordance_index_, 1e-4)


@pytest.mark.parametrize(
    ("ties", "most", "weighted"), [("efron", 200, True), ("breslow", 9, True), ("exact", 4, False)]
)
def test_count_equals_shuffled_rows(ties, most, weighted):
    random = np.random.default_rng(3)
    marks = subjects(40) | {"strata": random.integers(0, 2, 40), "entry": np.arange(40) % 2 * 0.5}
    if weighted:
        marks["weight"] = random.uniform(0.5, 2, 40)
    count = random.integers(1, most, 40)
    events = random.binomial(count, 0.6)
    del marks["event"]
    rows = pd.DataFrame(marks).loc[np.repeat(np.arange(40), count)]
    rows["event"] = np.concatenate([np.arange(c) < e for c, e in zip(count, events, strict=True)])
    rows = rows.sample(frac=1, random_state=0)
    marks |= {"count": count, "event_count": events}
    for output in ("terms", "model", "baseline"):
        pd.testing.assert_frame_equal(
            table(marks, output, ties=ties), table(rows, output, ties=ties)
        )
    residuals = table(rows, "rows", ties=ties).martingale.groupby(level=0).sum()
    assert cox(**marks, ties=ties, output="martingale") == close(residuals)


def test_huge_counts_are_not_expanded():
    def scaled(by, output):
        counts = {name: np.multiply(COLLAPSED[name], by) for name in ("count", "event_count")}
        return first(output, **COLLAPSED | counts)

    assert scaled(1e11, "coef") == pytest.approx(scaled(1e7, "coef"))
    assert scaled(1e11, "se") * 100 == pytest.approx(scaled(1e7, "se"))


def test_the_scale_of_weights_changes_no_estimate_or_test():
    data = subjects(80) | {"weight": np.linspace(1, 3, 80)}
    scaled = data | {"weight": data["weight"] * 1e6}
    pd.testing.assert_frame_equal(table(data, "terms"), table(scaled, "terms"))
    assert first("lr_p", **scaled) == pytest.approx(first("lr_p", **data))


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-9), (0, 1e9)])
def test_units_change_nothing(shift, scale):
    data = subjects(100)
    moved = data | {"x1": data["x1"] * scale + shift}
    assert cox(**moved) == close(cox(**data), 1e-5)
    assert first("z", **moved, term="x1") == pytest.approx(first("z", **data, term="x1"), 1e-5)


def test_grouped_tables_equal_separate_ones():
    parts = [subjects(50 + at, at) | {"strata": np.arange(50 + at) % (1 + at)} for at in range(3)]
    whole = pd.concat([pd.DataFrame(part).assign(group=at) for at, part in enumerate(parts)])
    for output in ("terms", "model", "baseline"):
        expected = pd.concat([table(part, output, horizon=9) for part in parts], ignore_index=True)
        pd.testing.assert_frame_equal(
            table(whole, output, horizon=9).drop(columns="group"), expected
        )


def test_held_out_marks_are_scored_and_change_nothing():
    data, train = subjects(120), np.arange(120) < 80
    rows = table(data | {"train": train}, "rows", at=5)
    alone = table({name: values[train] for name, values in data.items()}, "rows", at=5)
    assert rows.survival[train].tolist() == close(alone.survival)
    assert rows.martingale[~train].isna().all()
    time, event, risk = (rows[name][~train].to_numpy() for name in ("time", "event", "risk"))
    outlives = (time > time[:, None]) | ((time == time[:, None]) & (event == 0))
    pairs = outlives & (event[:, None] == 1)
    assert rows.test_concordance[0] == pytest.approx((risk[:, None] > risk)[pairs].mean())


def test_new_marks_need_no_time():
    data = {name: [*values, None] for name, values in SET_1.items()} | {"x1": [*SET_1["x1"], 1]}
    for output in ("risk", "survival", "median", "rmst"):
        scores = cox(**data, at=6, output=output)
        assert scores[6] == scores[0] is not None


@pytest.mark.parametrize("strata", [1, 3, 60])
def test_scores_equal_those_read_from_the_baseline_table(strata):
    data = subjects(600, whole=False) | {"strata": np.arange(600) % strata}
    data["time"] = np.minimum(data["time"], 15)
    data["time"][:strata], data["event"][data["time"] == 15] = 15, 0
    data["event"][:strata] = 0
    rows, baseline = table(data, "rows", at=7, horizon=12), table(data, "baseline")
    for stratum, curve in baseline.groupby("strata"):
        own, time = rows[rows.strata == stratum], curve.time.to_numpy()
        curves = curve.survival.to_numpy() ** own.risk.to_numpy()[:, None]
        np.testing.assert_allclose(own.survival, curves[:, time <= 7][:, -1])
        np.testing.assert_allclose(own.rmst, curves[:, :-1] @ np.diff(time.clip(0, 12)), rtol=1e-7)
        median = np.where(curves[:, -1] <= 0.5, time[(curves <= 0.5).argmax(1)], np.nan)
        np.testing.assert_array_equal(own["median"], median)


def test_survival_ahead_is_conditional_on_the_time_so_far():
    data = subjects(100)
    now, later = (table(data | {"at": data["time"] + by}, "rows").survival for by in (0, 10))
    live = 1 - data["event"]
    np.testing.assert_allclose(table(data, "rows", ahead=10).survival_ahead, live * later / now)
    assert cox(**SET_2, ahead=16, output="survival_ahead")[-1] is None
    assert "ahead reaches past the follow-up" in cox(**SET_2, ahead=16, output="note")[-1]


def test_a_term_that_separation_leaves_without_information_is_null():
    data = {"time": range(1, 9), "x1": range(8), "x2": [0, 1, 1, 0, 0, 1, 0, 1]}
    assert first("se", **data, term="x2") is None


def test_past_the_follow_up():
    assert cox(**SET_1, at=10, output="survival") == [0] * 6
    assert cox(**SET_1, horizon=50, output="rmst") == close(cox(**SET_1, output="rmst"))
    assert first("survival", **SET_1, at=9) > 0
    for output, late in (("survival", {"at": 18}), ("rmst", {"horizon": 18})):
        assert cox(**SET_2, **late, output=output) == [None] * 10
        assert "survival_model" in first("note", **SET_2, **late)


def test_the_default_horizon_is_that_of_km():
    data = subjects(60) | {"group": np.arange(60) % 3}
    curves = {name: data[name] for name in ("time", "event", "group")}
    assert cox(**data, output="horizon") == km(**curves, output="horizon")


def test_categories_and_their_baseline():
    data = subjects(90) | {"x2": ["Basic", "Gold", "Silver"] * 30}
    terms = table(data, "terms").set_index("term").coef
    assert terms.index.tolist() == ["x1", "x2=Gold", "x2=Silver"]
    against_silver = first("coef", **data, term="x2=gold", baseline="x2=Silver")
    assert against_silver == pytest.approx(terms["x2=Gold"] - terms["x2=Silver"])
    assert "no such term" in first("note", **data, term="x2=Basic")
    assert "baseline category" in first("note", **data, baseline="x2=Bronze")


@pytest.mark.parametrize(
    "x2", [[1] * 6, [0.3, 0.1 + 0.2] * 3, ["Gold"] * 6, [1e9 + 3, 1e9] * 3, [False, True] * 3]
)
def test_a_constant_or_collinear_term_is_left_out(x2):
    data = COLLAPSED | {"x2": x2}
    assert first("coef", **data, term="x1") == pytest.approx(first("coef", **COLLAPSED))
    assert first("coef", **data, term="x2") is None
    assert cox(**data) == close(cox(**COLLAPSED))
    assert "collinear, and so left out: x2" in first("note", **data)


def test_a_term_that_is_constant_within_strata_is_left_out():
    data = subjects(60)
    assert first("coef", **data, strata=data["x2"], term="x2") is None


@pytest.mark.parametrize(
    "data",
    [
        {"time": range(1, 7), "x1": [1, 1, 1, 0, 0, 0]},
        {"time": range(1, 7), "x1": [1, 1, 1, 0, 0, 0], "count": [10**9] * 6},
        {"time": range(1, 7), "x1": [1, 1, 1, 0, 0, 0], "entry": [0, 0, 1, 0, 2, 2]},
        {"time": range(1, 7), "x1": range(6)},
        {"time": range(1, 2001), "x1": range(2000)},
        SET_1 | {"ties": "exact"},
    ],
)
def test_separation_gives_null_with_a_reason(data):
    for output in ("coef", "hazard_ratio", "upper", "wald_p", "risk", "survival", "rmst"):
        assert set(cox(**data, output=output)) == {None}
    assert any(word in first("note", **data) for word in ("No finite", "keeps growing"))


def test_a_baseline_hazard_that_separation_makes_infinite_is_null():
    # Those with x2 outlive the rest, so in the limit they are in none of the others' risk sets.
    early = {"time": [1, 2, 3, 4], "x1": [0, 1, 1, 0]}
    data = {"time": [1, 2, 3, 4, 5, 6], "x1": [0, 1, 1, 0, 1, 0], "x2": [0, 0, 0, 0, 1, 1]}
    curve, ratio = table(data, "baseline"), first("hazard_ratio", **data, term="x1")
    at_risk = [sum(ratio**x for x in early["x1"][at:]) for at in range(4)]
    assert curve["cumulative_hazard"][1:5].tolist() == pytest.approx(
        np.cumsum(1 / np.array(at_risk))
    )
    assert curve["cumulative_hazard"][5:].isna().tolist() == [True, True]
    assert curve["survival"][5:].tolist() == [0, 0]


def test_a_search_that_fails_stops_when_its_work_is_spent(monkeypatch):
    data, steps = subjects(5000, whole=False), []
    usual, evaluate = first("coef", **data, term="x1"), Point.derivatives
    monkeypatch.setattr("tabpy_visstat.stats.survival.cox.MOST_SEARCH_WORK", 5000 * 2 * 20)
    assert first("coef", **data, term="x1") == usual == pytest.approx(0.7, abs=0.1)
    monkeypatch.setattr(Point, "derivatives", lambda *a: steps.append(1) or evaluate(*a))
    terms = table(data | {"x1": data["time"]}, "terms")
    assert len(steps) == 1 + 20
    assert terms["coef"].isna().all()
    assert "x1 keeps growing" in terms["note"][0]


def test_the_exact_likelihood_reaches_its_limit():
    assert first("log_likelihood", **SET_1, ties="exact") == pytest.approx(-2 * np.log(3))


def test_a_category_without_events_leaves_the_other_estimates():
    data = subjects(200)
    rare = (data["event"] == 0) & (np.arange(200) < 20)
    together = data | {"x3": np.where(rare, "rare", "common")}
    terms = table(together, "terms")
    expected = table({name: values[~rare] for name, values in data.items()}, "terms")
    pd.testing.assert_frame_equal(terms[["coef", "se"]][:2], expected[["coef", "se"]])
    assert np.isnan(terms.coef[2])
    assert "No finite coefficient for x3=rare" in terms.note[2]
    assert [risk is None for risk in cox(**together)] == rare.tolist()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"event": [0] * 6}, "no events"),
        ({"train": [False] * 6}, "no training rows"),
        ({"x1": [4] * 6}, "no variation in x1"),
        ({"x1": ["a"] * 6}, "no variation in x1"),
        ({"x1": ["c", "a", "b", "a", "b", "a"], "train": [0, 1, 1, 1, 1, 1]}, "cannot be scored"),
        ({"time": [1], "event": [1], "x1": [2]}, "Compute Using"),
    ],
)
def test_thin_data_is_explained(arguments, reason):
    assert first("risk", **SET_1 | arguments) is None
    assert reason in first("note", **SET_1 | arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (SET_1 | {"x1": None}, "or use km"),
        (SET_1 | {"x2": range(6), "output": "coef"}, "add term"),
        (SET_1 | {"term": "x2"}, "no predictor 'x2'"),
        (SET_1 | {"weight": [1, -1, 1, 1, 1, 1]}, "weight cannot be negative, but it is at mark 2"),
        (SET_3 | {"ties": "exact"}, "takes no weight"),
        (SET_1 | {"ties": "exact", "subject": range(6)}, "takes no subject"),
        ({"time": [1] * 101 + [2], "x1": range(102), "ties": "exact"}, "at most 100 events"),
        (COLLAPSED | {"count": [10**9] * 6, "ties": "exact"}, "too many subjects"),
        ({"time": range(300), "x1": range(300), "categorical": "x1"}, "past the limit of 250"),
        (dict.fromkeys(("time", "x1", "group"), np.arange(100_001)), "limit of 100,000"),
    ],
)
def test_wrong_formulas_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        cox(**arguments)


def test_with_weights_the_test_of_proportionality_is_robust():
    # In R, with b the coefficient, s from survSplit at times 1 to 4, and g one minus Kaplan-Meier:
    # fit <- coxph(Surv(tstart, time, event) ~ x1 + I(x1 * g), s, weights = weight,
    #              init = c(b, 0), iter.max = 0, robust = FALSE)
    # r <- resid(fit, "dfbeta", collapse = s$id, weighted = TRUE)[, 2]
    # pchisq(sum(r)^2 / sum(r^2), 1, lower.tail = FALSE)
    assert first("ph_p", **SET_3) == pytest.approx(0.920415825)


def test_exact_ties_with_infinite_coefficients_have_no_test_of_proportionality():
    data = {"time": [585, 1, 1, 2], "event": [0, 1, 1, 0], "x1": [-2.6, 0.6, -0.3, -0.6]}
    model = table(data | {"x2": [1, 0, 0, 0]}, "model", ties="exact")
    assert model["ph_global_p"].isna().all()
    assert "No finite coefficient" in model["note"][0]


def test_a_null_global_test_of_proportionality_has_a_note():
    data = {"time": [109, 101, 1, 1, 2, 1], "event": [1, 1, 0, 1, 0, 1], "ties": "breslow"}
    data |= {"x1": [-1.5, -1.1, 1.8, 0.1, 0.1, 0], "x2": [1, 0, 1, 1, 0, 0]}
    assert first("ph_global_p", **data) is None
    assert "all terms at once" in first("note", **data)


def test_repeating_each_subject_s_row_changes_no_error_or_test():
    data = subjects(60) | {"subject": np.arange(60)}
    twice = {name: np.tile(values, 2) for name, values in data.items()}
    for output, names in (("terms", ["se", "ph_p"]), ("model", ["lr_p", "wald_p", "score_p"])):
        once, repeated = (table(each, output, ties="breslow")[names] for each in (data, twice))
        pd.testing.assert_frame_equal(once, repeated)
        assert once.notna().all(axis=None)


def test_too_few_subjects_give_no_errors():
    data = subjects(60) | {"subject": np.arange(60) % 2}
    assert first("coef", **data, term="x1") == pytest.approx(
        first("coef", **subjects(60), term="x1")
    )
    for output in ("se", "ph_p", "lr_p", "wald_p", "score_p", "quantile_lower"):
        assert first(output, **data, term="x1") is None
    assert "too few subjects" in first("note", **data)
    assert "fewer than 30 subjects" in first("note", **data | {"subject": np.arange(60) % 20})


@pytest.mark.parametrize("ties", ["efron", "exact"])
def test_many_small_groups_equal_separate_calls(ties):
    data = subjects(120 * 8, seed=4) | {"group": np.arange(120 * 8) // 8}
    data["entry"] = data["time"] // 2 * (np.arange(120 * 8) % 3 == 0)
    whole = table(data, "terms", ties=ties).set_index("group")
    assert 0 < whole.coef.isna().sum() < 120
    for group in range(0, 120, 3):
        alone = table(
            {name: v[data["group"] == group] for name, v in data.items()}, "terms", ties=ties
        )
        for name in ("coef", "se", "ph_p"):
            np.testing.assert_allclose(whole.loc[group, name], alone[name], atol=1e-5, rtol=1e-4)


def test_categories_held_as_codes_equal_those_held_as_columns(monkeypatch):
    data = subjects(600) | {"x3": [f"store {at % 15}" for at in range(600)]}
    data |= {"strata": np.arange(600) % 2, "subject": np.arange(600) // 2}
    dense = [table(data, name, interactions="x1*x3") for name in ("rows", "terms", "baseline")]
    monkeypatch.setattr(f"{Design.__module__}.FEW_VALUES", 0)
    for name, expected in zip(("rows", "terms", "baseline"), dense, strict=True):
        pd.testing.assert_frame_equal(table(data, name, interactions="x1*x3"), expected)


def test_late_entrants_at_far_higher_risk_do_not_swamp_the_earlier_risk_sets():
    early, late = subjects(40, seed=1), subjects(40, seed=2)
    data = {name: np.r_[early[name], late[name]] for name in early}
    wave = np.arange(80) // 40
    expected = table(data | {"strata": wave}, "terms")
    data |= {"entry": 1000 * wave, "time": data["time"] + 1000 * wave, "x1": data["x1"] + 90 * wave}
    pd.testing.assert_frame_equal(table(data, "terms")[["coef", "se"]], expected[["coef", "se"]])
    assert None not in cox(**data, at=5, output="survival")[:40]


def test_late_entry_has_a_lower_limit(monkeypatch):
    monkeypatch.setattr("tabpy_visstat.functions.survival.cox_limits.MOST_LATE_ROWS", 9)
    with pytest.raises(InputError, match="10 marks is past the limit of 9"):
        cox(**SET_2)
    assert None not in cox(**SET_2, train=[False] + [True] * 9)


def test_more_terms_leave_room_for_fewer_tied_times():
    size, terms = 8_000, 100
    data = {f"x{at + 1}": np.arange(size) % (at + 2) for at in range(terms)}
    with pytest.raises(InputError, match="too many different times with tied events"):
        cox(time=np.arange(size) + 1, count=[10**6] * size, **data)


def test_a_strong_effect_with_late_entry_converges():
    # coxph(Surv(entry, time, event) ~ x1 + x2, ties = "breslow")
    data = {"time": [8, 2, 1, 3, 4, 1, 6, 4, 4], "entry": [6, 1, 0, 2, 1, 0, 5, 2, 0]}
    data |= {"event": [1, 0, 0, 0, 1, 1, 1, 0, 1], "x2": [0, 0, 1, 0, 1, 1, 0, 0, 0]}
    data["x1"] = [6.9, -2.1, 2.6, -7.1, 3.3, 3.2, 6.2, 1.1, 2.5]
    assert table(data, "terms", ties="breslow").coef.tolist() == close([3.854895, -2.287772], 1e-5)


def test_one_informative_event_time_has_no_test_of_proportionality():
    data = {"time": [1, 1, 1, 1, 2], "event": [0, 1, 1, 0, 1], "x1": [-0.7, -0.2, 2.3, 1.6, 1]}
    assert first("coef", **data) is not None
    assert first("ph_p", **data) is None
    assert "Too few event times" in first("note", **data)


def test_a_robust_error_that_is_only_rounding_is_null():
    data = {"time": [1, 1, 2], "x1": [0.1, -0.5, 1.1], "entry": [0, 0, 1], "weight": [2.5, 0.9, 1]}
    assert first("coef", **data) == pytest.approx(0)
    assert first("p", **data) is None
    assert "too few subjects" in first("note", **data)


def test_rows_at_the_baseline_keep_their_risk_beside_a_category_without_events():
    random, n = np.random.default_rng(0), 6000
    plan = random.choice(["a", "b", "c"], n, p=[0.6, 0.3, 0.1])
    data = {"time": random.exponential(10, n), "event": plan != "c", "x1": plan}
    risk = np.array(cox(**data, x2=random.random(n) < 0.3, group=np.arange(n) % 100), float)
    assert not np.isnan(risk[plan != "c"]).any() and np.isnan(risk[plan == "c"]).all()


@pytest.mark.parametrize("size", [4, 4000])
def test_robust_errors_with_nothing_to_fit_give_a_note(size):
    data = {"time": range(1, size + 1), "x1": ["a"] * size, "weight": [1, 2] * (size // 2)}
    assert "nothing to fit" in first("note", **data)


def test_a_large_group_that_fails_is_searched_once_beside_a_small_one(monkeypatch):
    data, rows = subjects(5000, whole=False), []
    evaluate = Point.derivatives
    monkeypatch.setattr(Point, "derivatives", lambda p: rows.append(p.risk.size) or evaluate(p))
    monkeypatch.setattr("tabpy_visstat.stats.survival.cox.MOST_SEARCH_WORK", 5000 * 2 * 30)
    terms = table(data | {"x1": data["time"], "group": np.arange(5000) < 20}, "terms")
    assert sum(size > 4000 for size in rows) <= 2 + 20
    assert "x1 keeps growing" in terms["note"][0]


def test_held_out_subjects_are_not_ranked_without_a_finite_coefficient():
    data = {"time": [1, 2, 3, 4, 5, 6], "train": [True] * 4 + [False] * 2}
    assert first("test_concordance", **data, x1=[4, 3, 2, 1, 9, 0]) is None
    # The coefficient is positive, and of the held-out pair the higher fails first.
    assert first("test_concordance", **data, x1=[4, 2, 3, 1, 9, 0]) == 1
