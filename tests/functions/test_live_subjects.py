"""Who gets a forecast, and who counts in the total at risk."""

import numpy as np
import pandas as pd
import pytest

from tabpy_visstat import InputError, cox, km, survival_model

CALL = {"start": "from", "end": "to", "as_of": 100, "ahead": 10}
VALUED = CALL | {"event": "left", "revenue": 1, "model": "exponential"}
COLUMNS = ["id", "from", "to", "left"]
OTHERS = [("b", 0, 20, 1), ("c", 10, 70, 1), ("d", 60, None, 0)]


def rows(*own):
    return pd.DataFrame([*own, *OTHERS], columns=COLUMNS)


def at_risk(exposure):
    """Of one live subject, at the exponential model's rate of 2 events in this much time."""
    rate = 2 / exposure
    return 10 - (1 - np.exp(-10 * rate)) / rate


@pytest.mark.parametrize(
    "history",
    [
        [("a", 50, 80, 0), ("a", 80, None, 0)],
        [("a", 50, 100, 0), ("a", 100, None, 0)],
        [("a", 50, 100, 0), ("a", 100, 100, 0)],
        [("a", 50, 100, 0), ("a", 100, 100, 0), ("a", 100, None, 0)],
        [("a", 50, 50, 0), ("a", 50, None, 0)],
    ],
    ids=["earlier", "on as_of", "on as_of, closed", "twice on as_of", "on the first day"],
)
def test_a_subject_counts_once_whenever_its_row_changed(history):
    result = survival_model(table=rows(*history), **VALUED, subject="id")
    expected = [*[np.nan] * (len(history) - 1), at_risk(170), 0, 0, at_risk(170)]
    assert result["revenue_at_risk"].tolist() == pytest.approx(expected, nan_ok=True)
    assert result["total_revenue_at_risk"][0] == pytest.approx(2 * at_risk(170))


def test_a_change_on_as_of_leaves_the_median_follow_up_as_it_was():
    call = {"start": "from", "end": "to", "as_of": 100, "event": "left", "subject": "id"}
    # The reverse curve falls to 2/3 at 40, and to 1/3 at 50.
    result = km(table=rows(("a", 50, 100, 0), ("a", 100, None, 0)), **call, output="groups")
    assert result["median_follow_up"][0] == 50


def test_a_row_that_ended_without_the_event_has_no_forecast():
    result = survival_model(table=rows(("a", 50, 80, 0)), **VALUED)
    assert result["revenue_at_risk"].tolist() == pytest.approx(
        [np.nan, 0, 0, at_risk(150)], nan_ok=True
    )
    assert "may not be live" in result["note"][0]
    assert np.isnan(result["total_revenue_at_risk"][0])


def test_a_row_that_ends_on_as_of_is_live():
    result = survival_model(table=rows(("a", 50, 100, 0)), **VALUED)
    assert result["total_revenue_at_risk"][0] == pytest.approx(2 * at_risk(170))


def test_a_subject_who_starts_after_as_of_is_not_in_the_total():
    result = survival_model(table=rows(("a", 105, None, 0)), **VALUED)
    assert np.isnan(result["revenue_at_risk"][0])
    assert result["total_revenue_at_risk"][0] == pytest.approx(at_risk(120))


@pytest.mark.parametrize("function", [km, cox, survival_model])
@pytest.mark.parametrize("clock", [CALL, {"time": "from", "ahead": 10}])
@pytest.mark.parametrize(("live", "blank"), [("Active", {}), (None, {"blank": "censored"})])
def test_a_forecast_for_one_of_several_ways_to_leave_is_refused(function, clock, live, blank):
    table = rows(("a", 50, 80, 0)).assign(why=["Moved", "Price", "Price", live], x=[1, 3, 2, 4])
    table["from"] += 1
    call = clock | blank | {"event": "why", "event_value": "Price"}
    call |= {} if function is km else {"predictors": ["x"]}
    with pytest.raises(InputError, match="cannot tell who is live"):
        function(table=table, **call)


def test_several_statuses_of_subjects_who_are_all_still_there_need_no_choice():
    table = rows(("a", 50, None, 0)).assign(status=["Stayed", "Churned", "Churned", "Joined"])
    result = survival_model(table=table, **VALUED | {"event": "status"}, event_value="Churned")
    assert result["total_revenue_at_risk"][0] == pytest.approx(2 * at_risk(170))


def test_revenue_beside_dates_needs_its_unit():
    call = {"start": ["2024-01-01"] * 3, "end": ["2024-01-21", "2024-03-01", None]}
    call |= {"as_of": "2024-02-10", "ahead": 10, "revenue": 1, "model": "exponential"}
    with pytest.raises(InputError, match="unit='months' for a monthly fee"):
        survival_model(**call, output="revenue_at_risk")
    found = survival_model(**call, unit="days", output="revenue_at_risk")
    assert found == pytest.approx([0, at_risk(200), at_risk(200)])


@pytest.mark.parametrize("function", [km, survival_model])
def test_a_final_status_on_every_row_of_a_subject_is_refused(function):
    table = pd.DataFrame(
        [(id, 10 * at + id, 10 * at + 10 + id, id < 2) for id in range(4) for at in range(2)],
        columns=COLUMNS,
    )
    call = {"start": "from", "end": "to", "event": "left", "subject": "id", "output": "groups"}
    with pytest.raises(InputError, match="only on the row that ends in the event"):
        function(table=table, **call)
    # One history that changes shows that the events are repeated ones.
    table.loc[len(table)] = [0, 20, 30, False]
    assert function(table=table, **call)["n"][0] == 9


def test_weights_leave_no_aic():
    call = {"start": "from", "end": "to", "as_of": 100, "event": "left", "weight": "w"}
    result = survival_model(table=rows().assign(w=[1, 2, 3]), **call, output="groups")
    assert np.isnan(result["aic"][0]) and "no aic" in result["note"][0]
    assert np.isfinite(result["fit_gap"][0])


def test_a_final_status_is_seen_where_the_live_changed_only_once():
    left = [(id, 10 * at, 10 * at + 10, 1) for id in "ab" for at in range(2)]
    live = [(id, *span, 0) for id in "cd" for span in ((0, 30), (30, None))]
    with pytest.raises(InputError, match="only on the row that ends in the event"):
        survival_model(table=pd.DataFrame(left + live, columns=COLUMNS), **VALUED, subject="id")
    came_back = [(id, 20 * at, 20 * at + 10, 1) for id in "ab" for at in range(2)]
    result = survival_model(
        table=pd.DataFrame(came_back + live, columns=COLUMNS), **VALUED, subject="id"
    )
    assert result["total_revenue_at_risk"][0] == pytest.approx(2 * at_risk(120))


def test_a_subject_who_is_both_learned_from_and_scored_counts_once():
    table = rows(("d", 60, None, 0)).assign(train=[False, True, True, True])
    result = survival_model(table=table, **VALUED, subject="id", train="train")
    assert result["revenue_at_risk"].sum() == pytest.approx(at_risk(120))
    assert result["total_revenue_at_risk"][0] == pytest.approx(at_risk(120))


def test_one_who_has_left_but_has_no_end_is_not_valued():
    result = survival_model(table=rows(("a", 50, None, 1), ("e", 90, 120, 1)), **VALUED)
    assert result["revenue_at_risk"][:2].tolist() == pytest.approx(
        [np.nan, at_risk(180)], nan_ok=True
    )
    assert np.isnan(result["total_revenue_at_risk"][0])


def test_an_unknown_status_leaves_no_total_unless_it_is_declared():
    call = {"time": [20, 60, 40, 5], "event": [1, 1, 0, None], "ahead": 10, "revenue": 1}
    call |= {"model": "exponential", "output": "total_revenue_at_risk"}
    assert survival_model(**call)[0] is None
    assert survival_model(**call, blank="unknown")[0] == pytest.approx(at_risk(120))


def test_an_end_on_the_day_of_as_of_is_live_at_any_hour():
    call = {"start": ["2024-01-01"] * 3, "end": ["2024-01-21", "2024-02-10", "2024-02-10"]}
    call |= {"event": [1, 0, 0], "ahead": 10, "model": "exponential", "output": "survival_ahead"}
    assert survival_model(**call, as_of="2024-02-10 05:30:00")[1] == pytest.approx(np.exp(-0.1))
