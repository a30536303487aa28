"""km's quantiles, robust errors, shared clocks and forecasts."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate

from tabpy_visstat import InputError, km
from tests.functions.survival_data import SUBJECTS
from tests.support import close

TIMED = {"time": "time", "event": "event"}
# S is 3/4 from time 2, 3/8 from 6, and known up to 10.
FIVE = {"time": [1, 2, 4, 6, 10], "event": [0, 1, 0, 1, 0]}


@pytest.mark.parametrize(
    ("share", "expected"), [(0.1, [7, 3, 8]), ("25%", [11, 8, 13]), (0.75, [22, 19, 27])]
)
def test_quantiles_match_r(share, expected):
    # quantile(survfit(Surv(time, event) ~ 1, d, conf.type = "log-log"), c(.1, .25, .75))
    row = km(table=SUBJECTS, **TIMED, share=share, output="groups").iloc[0]
    assert row[["quantile", "quantile_lower", "quantile_upper"]].tolist() == expected
    assert row["median_follow_up"] == 21  # survfit(Surv(time, !event) ~ 1, d)


def test_a_quantile_on_a_flat_stretch_is_its_middle():
    call = {"time": [1, 2, 3, 4], "event": [1, 1, 0, 0], "output": "quantile"}
    assert [km(**call, share=share)[0] for share in (0.25, 0.5, 0.6)] == [1.5, 3, None]


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        # survfit(Surv(time, event) ~ 1, d, weights = weight, conf.type = "log-log")
        ({"weight": "weight"}, [0.775583666, 0.049909081, 0.65872485, 0.249442343, 0.061901484]),
        # survfit(Surv(time, event) ~ 1, d, cluster = id, ...)
        ({"subject": "id"}, [0.758479268, 0.061582899, 0.611651513, 0.270952691, 0.077320002]),
        # survfit(Surv(entry, time, event) ~ 1, d, weights = weight, cluster = id, ...)
        (
            {"weight": "weight", "subject": "id", "entry": "entry"},
            [0.696077941, 0.088529492, 0.486314157, 0.352663632, 0.118624264],
        ),
    ],
)
def test_robust_errors_match_r(more, expected):
    row = km(table=SUBJECTS, **TIMED, **more, at=10).iloc[0]
    hazard = row["cumulative_hazard"]
    error = hazard * np.log(row["cumulative_hazard_upper"] / hazard) / 1.959963985
    assert [*row[["survival", "se", "lower"]], hazard, error] == close(expected)


def test_the_errors_of_rmst_are_the_root_of_the_subjects_squared_influences():
    """Subjects have rows in several groups, so the groups' means are not independent."""

    def groups(weight):
        named = {"weight": "weight", "subject": "id", "group": "group", "entry": "entry"}
        table = SUBJECTS.assign(weight=weight)
        return km(table=table, **TIMED, **named, horizon=15, output="groups")

    fit, means = groups(SUBJECTS["weight"]), ["rmst", "rmst_difference"]
    nudged = (SUBJECTS["weight"] * (1 + 1e-6 * (SUBJECTS["id"] == each)) for each in range(20))
    errors = np.sqrt(sum((groups(weight)[means] - fit[means]) ** 2 for weight in nudged)) / 1e-6
    assert fit["rmst_se"].tolist() == close(errors["rmst"], rel=1e-4)
    margin = fit["rmst_difference_upper"] - fit["rmst_difference"]
    assert (margin / 1.959964)[1:].tolist() == close(errors["rmst_difference"][1:], rel=1e-4)


def test_one_subject_gives_no_p_for_a_difference():
    call = {"time": [*range(2, 17, 2), 3], "group": [*"aaaaaaaab"]}
    for baseline, sign in (("a", -1), ("b", 1)):
        assert sum(km(**call, baseline=baseline, output="rmst_difference")[-2:]) == 6 * sign
        assert km(**call, baseline=baseline, output="rmst_difference_p") == [None] * 9
    assert "One subject" in km(**call, output="note")[-1]


@pytest.mark.parametrize("group", ["group", ["group", "site"]])
def test_a_null_group_keeps_its_curve_and_changes_no_comparison(group):
    stray = pd.DataFrame({"time": [1, 2], "event": [True, False], "site": 0})
    both = km(table=pd.concat([SUBJECTS, stray]), **TIMED, group=group)
    alone = km(table=SUBJECTS, **TIMED, group=group)
    for name in ("horizon", "rmst_difference", "rmst_difference_p"):
        np.testing.assert_array_equal(both[name][:90], alone[name])
    assert both["survival"][90:].tolist() == [0.5, 0.5]
    assert both["rmst_difference"][90:].isna().all()
    assert "no part in the comparison" in both["note"].iloc[-1]


def test_forecasts_count_from_each_live_subjects_own_time():
    call = FIVE | {"ahead": 4, "revenue": [10, 10, 20, 10, 10]}
    assert km(**call, output="survival_ahead") == close([0.75, 0, 0.5, 0, None])
    assert km(**call, output="remaining") == close([1 + 3 * 0.75, 0, 2 + 2 * 0.5, 0, None])
    assert km(**call, output="lifetime_value") == close([32.5, 0, 60, 0, None])
    assert km(**call, output="revenue_at_risk") == close([7.5, 0, 20, 0, None])
    assert "survival_model can extend" in km(**call, output="note")[4]


@pytest.mark.parametrize("discount", [1e-12, 0.1])
def test_the_value_is_the_discounted_area(discount):
    def area(now):
        def height(u):
            return km(**FIVE, at=now + u)[0] / km(**FIVE, at=now)[0] * (1 + discount) ** -u

        return integrate.quad(height, 0, 5.5, points=[abs(2 - now), 6 - now])[0]

    value = km(**FIVE, ahead=5.5, revenue=1, discount=discount, output="lifetime_value")
    assert value == close([area(1), 0, area(4), 0, None])


def test_a_discount_too_small_for_a_float_at_the_subjects_time_does_no_harm():
    call = {"time": [1, 5000, 6000], "event": [1, 0, 0], "ahead": 1, "revenue": 1}
    assert km(**call, discount=0.5, output="lifetime_value")[1] == pytest.approx(
        1 / 3 / np.log(1.5)
    )


def test_a_mark_of_both_live_and_gone_subjects_has_no_forecast():
    call = {"time": [1, 2, 3, 9], "event_count": [1, 2, 0, 0], "count": [2, 2, 3, 1], "ahead": 1}
    assert km(**call, output="remaining") == [None, 0, 1, None]
    assert "Only some of its subjects" in km(**call, output="note")[0]


def test_a_scored_mark_needs_no_status_and_changes_no_curve():
    call = {"time": [*FIVE["time"], 3], "event": [*FIVE["event"], None], "ahead": 4}
    scored = km(**call, train=[True] * 5 + [False], output="survival_ahead")
    assert scored == close([0.75, 0, 0.5, 0, None, 0.5])
    assert km(**call, output="survival_ahead")[5] is None


SPELLS = {
    "subject": [*"aabccd"],
    "start": [100, 102, 50, 70, 71, 0],
    "end": [102, 105, 53, 71, 74, 9],
    "event": [0, 1, 1, 0, 0, 0],
}


def test_a_subjects_rows_share_one_clock():
    whole = {"time": [5, 3, 4, 9], "event": [1, 1, 0, 0]}
    for output in ("survival", "se", "at_risk"):
        assert km(**SPELLS, at=5, output=output)[:4] == close(km(**whole, at=5, output=output))
    assert km(**SPELLS, output="median_follow_up")[0] == km(**whole, output="median_follow_up")[0]
    assert km(**SPELLS, ahead=2, output="remaining") == close([None, 0, 0, None, 1.5, None])


def test_a_scored_row_may_overlap_and_moves_no_clock():
    scored = {name: [*values, values[0]] for name, values in SPELLS.items()}
    scored["start"][-1] = 90
    assert km(**scored, train=[True] * 6 + [False])[:6] == km(**SPELLS)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": [100, 101, 50, 70, 71, 0]}, "mark 2 overlaps another row of its subject"),
        ({"event": None, "event_count": [0] * 6, "count": [1, 1, 2, 1, 1, 1]}, "mark 3 overlaps"),
        ({"event": None}, "an end may be the event or only a change"),
        ({"end": [102, 102, 53, 71, 74, 9]}, "mark 2 has the event, but ends as it starts"),
        ({"share": 25}, "share must be a share between 0 and 1"),
        ({"revenue": 1}, "revenue needs ahead"),
    ],
)
def test_unclear_calls_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        km(**SPELLS | change)


def test_several_kinds_of_event_point_to_cumulative_incidence():
    call = {"time": [1, 2, 3], "event_value": "Price", "output": "note"}
    assert "cumulative_incidence" in km(**call, event=["Price", "Moved", "Active"])[0]
    assert "cumulative_incidence" in km(**call, event=["Price", "Moved", None], blank="censored")[0]
    assert "cumulative_incidence" not in km(**call, event=["Price", "Active", "Active"])[0]


@pytest.mark.parametrize("weights", [(1, 1), (0.3, 0.7), (0.1, 3.3)])
def test_subjects_with_the_same_history_give_no_errors(weights):
    data = {"time": [1.1, 2.3, 3.7, 5.9, 7.3] * 2, "event": [1, 1, 0, 1, 0] * 2}
    data |= {"subject": [0] * 5 + [1] * 5, "weight": np.repeat(weights, 5)}
    assert km(**data, output="survival")[:2] == close([4 / 5, 3 / 5])
    assert km(**data, output="rmst")[0] == pytest.approx(1.1 + 1.2 * 0.8 + 3.6 * 0.6 + 1.4 * 0.3)
    for output in ("se", "lower", "upper", "rmst_se", "rmst_lower"):
        assert set(km(**data, output=output)) == {None}
    assert km(**data, output="note")[0].count("the same history") == 2
