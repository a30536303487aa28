"""Slips that once gave a wrong number, each with the right answer worked out by hand."""

import pandas as pd
import pytest
from scipy import stats

from tabpy_visstat import InputError, km, proportion_ci, regression
from tabpy_visstat.calls.columns import Role
from tabpy_visstat.functions import catalogue, declaration
from tabpy_visstat.tableau.formula import formula, typed_arguments
from tabpy_visstat.tableau.syntax import Expression, expression
from tests.marks import evaluator, marks_of
from tests.support import ROOT, close
from tests.wire import formula_values, send_formula


@pytest.fixture
def view(either_server):
    def show(command, columns, *dimensions, refused=False):
        """The marks' values in one partition, or with `refused` the text of the error."""
        name, *words = command.split("|")
        text = formula(declaration(name), typed_arguments(words)).text
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        values_of = evaluator(marks_of(rows, dimensions), relationships=True)
        if not refused:
            return formula_values(either_server, text, values_of)
        reply = send_formula(either_server, text, values_of)
        assert reply.status != 200
        return reply.text

    return show


def test_each_bar_has_its_own_interval(view):
    rows = pd.read_csv(ROOT / "workbooks" / "experiment.csv").dropna(subset="Score")
    expected = [
        stats.ttest_1samp(own.Score, 0).confidence_interval(0.9).low
        for _, own in rows.groupby("Condition", sort=False)
    ]
    command = "mean_ci|value=[Score]|sd=[Score]|count=[Score]|confidence=90|output=lower"
    assert view(command, rows.to_dict("list"), "Condition") == close(expected)


def test_a_mark_that_mixes_times_names_the_field(view):
    cities = {"City": [*"aabb"], "Days": [1, 40, 2, 50]}
    command = "km|time=[Days]|output=median"
    error = view(command, cities, "City", refused=True)
    assert "[Days] has several values in mark 1. Put it on Detail as a dimension." in error
    assert view(command, cities, "City", "Days") == [21] * 4


def test_a_date_left_at_year_names_the_field(view):
    ends = ["2024-01-11", "2024-03-01", None]
    dates = {"Start": ["2024-01-01"] * 3, "Cancelled": ends, "Year": [2024, 2024, None]}
    command = "km|start=[Start]|end=[Cancelled]|as_of=#2024-12-31#|at=30"
    error = view(command, dates, "Start", "Year", refused=True)
    assert "[Cancelled] has several values in mark 1. Put it on Detail as an exact date." in error
    assert "Then tick it under Compute Using." in error
    assert view(command, dates, "Start", "Cancelled") == close([2 / 3] * 3)


def test_a_null_beside_a_value_is_a_mixed_mark(view):
    plans = {"Days": [1, 1, 2], "Plan": ["Gold", None, "Gold"]}
    assert "[Plan] has several" in view("km|time=[Days]|group=[Plan]", plans, "Days", refused=True)


def test_one_time_to_a_call_gives_null_and_the_note(view):
    mark = {"Days": [1] * 4, "Left": [1, 0, 0, 0]}
    assert view("km|time=[Days]|event=[Left]", mark, "Days") == [None]
    assert "Compute Using" in view("km|time=[Days]|event=[Left]|output=note", mark, "Days")[0]


def test_rows_of_unknown_status_are_left_out(view):
    rows = {"Days": [1, 1, 1, 2, 3], "Left": [True, None, None, True, False]}
    assert view("km|time=[Days]|event=[Left]", rows, "Days") == close([2 / 3, 1 / 3, 1 / 3])
    assert view("km|time=[Days]|event=[Left]|output=n", rows, "Days") == [3] * 3


def test_a_status_of_0_1_and_2_is_not_summed(view):
    rows = {"Days": [1, 1, 1, 2, 2, 2, 3, 3], "Status": [2, 0, 0, 1, 0, 0, 2, 0]}
    command = "km|time=[Days]|event=[Status]"
    assert "[Status] is not true/false or 0/1" in view(command, rows, "Days", refused=True)
    assert view(f"{command}|event_value=2", rows, "Days") == close([7 / 8, 7 / 8, 7 / 16])


@pytest.mark.parametrize("event", ["event=[Reason]|event_value=Moved", "event=[Reason] = 'Moved'"])
def test_a_reason_that_is_blank_for_live_customers(view, event):
    rows = {"ID": [1, 2, 3, 4, 5], "Days": [1, 1, 2, 2, 3]}
    rows["Reason"] = ["Moved", None, "Price", "Service", None]
    command = f"km|time=[Days]|{event}|at=2"
    for dimensions in (["Days"], ["Days", "ID"]):
        assert "blank='censored'" in view(command, rows, *dimensions, refused=True)
        assert {*view(f"{command}|blank=censored", rows, *dimensions)} == {4 / 5}


def test_a_frequency_table(view):
    rows = {"Days": [1, 1, 2, 3], "Left": [1, 0, 1, 0], "N": [10, 5, 20, 15]}
    survival = view("km|time=[Days]|event=[Left]|count=SUM([N])", rows, "Days")
    assert survival == close([40 / 50, 0.8 * 15 / 35, 0.8 * 15 / 35])


def test_bland_altman_refuses_to_average_rows_unless_told_to(view):
    rows = {"Patient": [1, 1, 2, 3], "A": [10, 14, 20, 31], "B": [11, 11, 22, 30]}
    error = view("bland_altman|a=[A]|b=[B]", rows, "Patient", refused=True)
    assert "[A] has several rows in mark 1. Put the field that identifies a row on Detail" in error
    assert view("bland_altman|a=AVG([A])|b=AVG([B])", rows, "Patient") == [1, -2, 1]


def test_crossed_groups_keep_each_null_apart(view):
    rows = {"Row": range(6), "V": [1, 3, 10, 20, 5, 9], "Region": [*"EEEEWW"]}
    rows["Plan"] = ["Gold", "Gold", None, None, None, None]
    command = "zscore|value=[V]|group=[Region],[Plan]|output=reference_mean"
    assert view(command, rows, "Row") == [2, 2, 15, 15, 7, 7]


FREQUENCIES = {"Arm": [*"aabb"], "Won": [1, 0, 1, 0], "N": [10, 5, 20, 15]}


@pytest.mark.parametrize(("frequency", "rate"), [("true", 30 / 50), ("false", 2 / 50)])
def test_ones_and_zeros_beside_a_count_have_two_readings(view, frequency, rate):
    command = "proportion_ci|successes=[Won]|count=SUM([N])|output=proportion"
    named = {"table": FREQUENCIES, "successes": "Won", "count": "N", "output": "groups"}
    with pytest.raises(InputError, match="Add frequency=true"):
        view(command, FREQUENCIES)
    with pytest.raises(InputError, match="Add frequency=true"):
        proportion_ci(**named)
    assert view(f"{command}|frequency={frequency}", FREQUENCIES) == close([rate])
    assert proportion_ci(**named, frequency=frequency)["proportion"] == close([rate])


def test_every_function_that_counts_trials_takes_frequency():
    for function in catalogue():
        if any(column.role is Role.OUTCOME for column in function.columns):
            assert "frequency" in function.arguments, function.name
    named = {"table": FREQUENCIES, "outcome": "Won", "count": "N", "x1": "Arm", "model": "logistic"}
    with pytest.raises(InputError, match="Add frequency=true"):
        regression(**named)
    assert regression(**named, frequency=True)["prediction"] == close([2 / 3] * 2 + [4 / 7] * 2)


def test_yes_and_no_in_a_table():
    # R: prop.test(3, 4, correct = FALSE)$conf.int
    result = proportion_ci(table={"Churn": ["Yes", "No", "yes", "Yes"]}, successes="Churn")
    assert [result["lower"][0], result["upper"][0]] == close([0.3006418, 0.9544127], 1e-6)


def test_a_frequency_table_of_measurements_gets_one_interval(view):
    rows = {"Score": [1, 2, 3], "N": [4, 2, 5]}
    expected = stats.ttest_1samp([1] * 4 + [2] * 2 + [3] * 5, 0).confidence_interval().low
    command = "mean_ci|value=[Score]|sd=[Score]|count=SUM([N])|output=lower"
    assert view(command, rows, "Score") == close([expected] * 3)


def test_a_typed_sum_and_its_count_count_the_same_rows(view):
    rows = {"ID": [1, 2, 3, 4], "Won": [1, 0, 0, 0], "Told": [1, 0, 0, None], "N": [2, 3, 4, 5]}

    def rate(successes, count, **refused):
        command = f"proportion_ci|successes={successes}|count={count}|output=proportion"
        return view(command, rows, **refused)

    assert rate("SUM([Won])", "SUM(1)") == [1 / 4]
    assert "not null on the same rows" in rate("SUM([Told])", "COUNT([ID])", refused=True)
    assert rate("SUM(ZN([Told]))", "COUNT([ID])") == [1 / 4]
    assert "not null on the same rows" in rate("SUM([Told] * [N])", "SUM([N])", refused=True)
    assert "[Won] has several rows" in rate("MAX([Won])", "COUNT([Won])", refused=True)
    with pytest.raises(InputError, match=r"keep one row for each \[ID\]"):
        rate("SUM([Won])", "COUNTD([ID])")


@pytest.mark.parametrize(
    "pair",
    ["value=SUM([V])|sd=STDEV([V])", "value=[V]|sd=STDEV([W])", "value=[V]|sd=STDEVP([V])"],
)
def test_a_mean_and_an_sd_of_different_things_are_refused(view, pair):
    with pytest.raises(InputError, match="not the mean and the sample SD of one field"):
        view(f"mean_ci|{pair}|count=COUNT([V])|output=lower", {})


def test_a_status_that_says_unknown(view):
    rows = {"Days": [1, 2, 2, 3, 4], "Status": ["Dead", "[Not Available]", "n/a", "Dead", "Alive"]}
    command = "km|time=[Days]|event=[Status]|event_value=Dead|at=3"
    assert "[Status] has a value such as Unknown" in view(command, rows, "Days", refused=True)
    assert view(f"{command}|blank=unknown", rows, "Days") == close([1 / 3] * 4)
    assert view(f"{command}|blank=censored", rows, "Days") == close([2 / 5] * 4)


@pytest.mark.parametrize(
    ("label", "calculation"),
    [
        ("SUM(Order Total)", "SUM([Order Total])"),
        ("SUM(Sales (USD))", "SUM([Sales (USD)])"),
        ("AVG(Sub-Total)", "AVG([Sub-Total])"),
        ("AGG(Profit Ratio)", "[Profit Ratio]"),
        ("CNTD(Customer Name)", "COUNTD([Customer Name])"),
        ("CNT([Orders])", "COUNT([Orders])"),
        ("SUM(Profit)/SUM(Sales)", "SUM([Profit])/SUM([Sales])"),
    ],
)
def test_a_pills_label_is_read_as_its_calculation(label, calculation):
    assert expression(label) == Expression(calculation, is_aggregate=True)


def test_true_is_not_a_count_of_one():
    table = {"Days": [1, 1, 2], "Left": [True, False, True], "N": [10, 5, 20]}
    with pytest.raises(InputError, match="Pass that field as the event"):
        km(table=table, time="Days", event_count="Left", count="N")


@pytest.mark.parametrize("baseline", "ab")
def test_subjects_who_all_leave_at_once_give_no_p(baseline):
    table = {"Days": [*range(2, 17, 2), 3, 3], "Arm": [*"aaaaaaaabb"]}
    result = km(table=table, time="Days", group="Arm", baseline=baseline, output="groups")
    compared = "ba".index(baseline)
    assert abs(result["rmst_difference"][compared]) == 9 - 3
    assert result["rmst_difference_p"] == [None, None]
    assert "one time" in result["note"][compared]


def test_several_reasons_as_the_event_beside_blanks_for_live_customers(view):
    rows = {"Days": [1, 1, 2, 2, 3], "Why": ["Moved", None, "Price", "Service", None]}
    command = 'km|time=[Days]|event=[Why] = "Moved" OR [Why] = "Rude"|at=2'
    assert "blank='censored'" in view(command, rows, "Days", refused=True)
    assert view(f"{command}|blank=censored", rows, "Days") == close([4 / 5] * 3)


def test_a_forecast_sees_other_ways_to_leave_whatever_a_blank_means(view):
    command = "km|time=[Days]|event=[Why]|event_value=Price|ahead=1|output=survival_ahead"
    rows = {"Days": [1, 2, 3, 4], "Why": ["Moved", "Price", None, "Moved"]}
    error = view(f"{command}|blank=censored", rows, "Days", "Why", refused=True)
    assert "cannot tell who is live" in error
    rows["Why"] = ["Active", "Price", "N/A", "Active"]
    assert view(f"{command}|blank=unknown", rows, "Days", "Why") == [0.5, 0, None, None]


def test_distinct_counts_are_not_added_up_over_marks(view):
    visits = {"User": [*"aabbccdd"], "Arm": [*"AAAABBBB"], "Week": [1, 2] * 4}
    visits["Buyer"] = ["a", "a", None, None, "c", None, "d", None]
    totals = "successes=COUNTD([Buyer])|count=COUNTD([User])"
    command = f"proportion_difference|{totals}|condition=[Arm]|output=proportion"
    assert view(command, visits, "Arm") == [0.5, 1]
    error = view(command, visits, "Arm", "Week", refused=True)
    assert "COUNTD([User]) does not add up over marks, but mark 2" in error
    # Each mark has a rate of its own here.
    assert view(f"proportion_ci|{totals}|output=proportion", visits, "Arm", "Week") == [
        0.5,
        0.5,
        1,
        0,
    ]
    assert view(f"rate_posterior|{totals}", visits, "Arm", "Week") == close([0.5, 0.5, 0.75, 0.25])


@pytest.mark.parametrize(
    "command",
    [
        "regression|outcome=[Claims]|count=SUM([Policies])|x1=[Age]|model=poisson",
        "regression|outcome=SUM([Claims])|count=SUM([Policies])|x1=[Age]|model=poisson",
        "naive_bayes|positive_count=[Survived]|count=SUM([Freq])|x1=[Class]",
    ],
)
def test_an_outcome_that_may_be_each_rows_or_their_total_has_no_formula(command):
    name, *words = command.split("|")
    with pytest.raises(InputError, match=r"two readings.*frequency=true"):
        formula(declaration(name), typed_arguments(words))


def test_a_frequency_table_of_positives_counts_every_row(view):
    table = {"Survived": [1, 0, 1, 0], "Freq": [30, 10, 5, 55], "Class": [*"aabb"]}
    command = "naive_bayes|positive_count=[Survived]|count=SUM([Freq])|x1=[Class]|output=prior"
    assert view(f"{command}|frequency=true", table, "Class") == close([0.35] * 2)


def test_ratios_are_not_added_up_over_marks(view):
    rows = {"Day": [1, 1, 2, 3], "Shop": [*"abaa"], "Lost": [1, 2, 4, 1], "Sold": [2, 10, 8, 4]}
    command = "control_chart|value=SUM([Lost])/SUM([Sold])|order=[Day]|ties=sum|output=centre"
    assert view(command, rows, "Day") == close([1 / 3] * 3)
    assert "does not add up" in view(command, rows, "Day", "Shop", refused=True)
