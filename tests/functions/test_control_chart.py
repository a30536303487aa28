import numpy as np
import pytest

from tabpy_visstat import InputError, control_chart
from tests.support import close

# The NIST/SEMATECH e-Handbook of Statistical Methods, sections 6.3.2.2, 6.3.3.1 and 6.3.3.2.
FLOW_RATES = [49.6, 47.6, 49.9, 51.3, 47.8, 51.2, 52.6, 52.4, 53.6, 52.1]
DEFECTS = [16, 14, 28, 16, 12, 20, 10, 12, 10, 17, 19, 17, 14, 16, 15, 13, 14, 16, 11, 20]
DEFECTS += [11, 19, 16, 31, 13]
BAD_CHIPS = [12, 15, 8, 10, 4, 7, 16, 9, 14, 10, 5, 6, 17, 12, 22, 8, 10, 5, 13, 11, 20, 18, 24]
BAD_CHIPS += [15, 9, 12, 7, 13, 9, 6]


def chart(value, order=None, **more):
    columns = {"value": value, "order": order or [*range(1, len(value) + 1)]}
    columns |= {name: more.pop(name) for name in [*more] if isinstance(more[name], list)}
    return control_chart(table=columns, **{name: name for name in columns}, **more)


def lines(rows):
    return [rows[name][0] for name in ("lower", "centre", "upper")]


def signalled(rows):
    return [order for order, signal in zip(rows["order"], rows["signal"], strict=True) if signal]


def test_nists_individuals_chart():
    rows = chart(FLOW_RATES)
    assert lines(rows) == close([45.8159, 50.81, 55.8041], 0, 5e-5)
    assert rows["signal"] == [False] * 10


def test_nists_counts_chart_where_a_point_on_the_limit_is_not_beyond_it():
    rows = chart(DEFECTS, chart="rate")
    assert lines(rows) == close([4, 16, 28])
    assert signalled(rows) == [24]


def test_nists_proportions_chart():
    rows = chart(BAD_CHIPS, count=[50] * 30, chart="proportion")
    assert lines(rows) == close([0.0524, 0.2313, 0.4102], 0, 5e-5)
    assert signalled(rows) == [15, 23]


def test_a_mean_chart_pools_the_sd_within_points():
    rows = chart([1, 3, 4, 6, 8, 20], [1, 1, 2, 2, 2, 3], chart="mean", sigmas=2)
    sigma = np.sqrt((2 + 8) / 3) / np.sqrt([2, 2, 3, 3, 3, 1])
    assert rows["point"] == close([2, 2, 6, 6, 6, 20])
    assert rows["upper"] == close(7 + 2 * sigma)


def test_a_rate_has_limits_for_each_exposure_cut_off_at_zero():
    rows = chart([1, 8, 3, 0], count=[0.5, 4, 1.5, 0], chart="rate")
    assert rows["upper"] == close([8, 2 + 3 * 0.5**0.5, 2 + 3 * (2 / 1.5) ** 0.5, None])
    assert rows["lower"] == [0, 0, 0, None]
    assert "count is 0" in rows["note"][3]


def test_laney_with_equal_counts_is_the_individuals_chart_of_the_shares():
    events = np.random.default_rng(0).integers(4000, 6000, 20).tolist()
    arguments = {"count": [100_000] * 20, "chart": "proportion"}
    assert "laney=true" in chart(events, **arguments)["note"][0]
    expected = lines(chart([each / 100_000 for each in events]))
    assert lines(chart(events, **arguments, laney=True)) == close(expected)


def test_only_the_reference_sets_the_limits_and_gaps_are_passed_over():
    value = [*FLOW_RATES[:5], 90, None, *FLOW_RATES[5:]]
    order = [f"2025-{month:02}-{month * 2:02}" for month in range(1, 13)]
    rows = chart(value, order, reference=[each != 90 for each in value])
    assert lines(rows) == close(lines(chart(FLOW_RATES)))
    assert signalled(rows) == ["2025-06-12"]


def test_ties_are_refused_until_it_is_said_how_to_combine_them():
    tied = ([1, 3, 5, 2, 9], [1, 1, 2, 3, 3])
    with pytest.raises(InputError, match=r"several values for the order of row 1.*ties='sum'"):
        chart(*tied)
    assert chart(*tied, ties="sum", output="points")["point"] == close([4, 5, 11])
    assert chart(*tied, ties="mean", output="points")["point"] == close([2, 5, 5.5])
    assert chart(*tied, chart="rate", output="points")["point"] == close([4, 5, 11])


def by_definition(rule, z):
    """Whether the last of these points completes the pattern."""
    sides, steps = (z, -z), np.diff(z)
    return {
        1: lambda: abs(z[-1]) > 3,
        2: lambda: any((side[-9:] > 0).sum() == 9 for side in sides),
        3: lambda: any((way[-5:] > 0).sum() == 5 for way in (steps, -steps)),
        4: lambda: ((steps[1:] * steps[:-1])[-12:] < 0).sum() == 12,
        5: lambda: any(side[-1] > 2 and (side[-3:] > 2).sum() >= 2 for side in sides),
        6: lambda: any(side[-1] > 1 and (side[-5:] > 1).sum() >= 4 for side in sides),
        7: lambda: (abs(z[-15:]) <= 1).sum() == 15,
        8: lambda: (abs(z[-8:]) > 1).sum() == 8 and z[-8:].min() < 0 < z[-8:].max(),
    }[rule]()


@pytest.mark.parametrize("rule", range(1, 9))
def test_each_rule_fires_as_defined_and_never_across_groups(rule):
    random = np.random.default_rng(0)
    noise, place = random.normal(size=(12, 60)), np.arange(60)
    shapes = [noise[:3], noise[3:5].cumsum(1), noise[5:7] + 2 * (-1) ** place]
    shapes.append(noise[7:9] + 5 * (-1) ** (place // 5))
    value = np.round(np.vstack([*shapes, noise[9:] * (1 + 5 * (place < 20))]), 1)
    group = np.arange(12).repeat(60).tolist()
    rows = chart(value.ravel().tolist(), [*range(60)] * 12, group=group, rules=rule)
    z = np.reshape(rows["z"], (12, 60))
    expected = [by_definition(rule, series[: at + 1]) for series in z for at in place]
    assert any(expected)
    assert rows["signal"] == expected
    assert [text.startswith(f"{rule}: ") for text in rows["rule"]] == expected


def test_rules_may_be_listed_in_any_way():
    value = [0, 1, 0, 1, 0, 1, 0, 1, 2.6, 9]
    for rules in ("1,5", "5, 1", [1, 5], "all"):
        fired = control_chart(
            value=value, order=[*range(10)], reference=[1] * 8 + [0, 0], rules=rules, output="rule"
        )
        assert fired == [""] * 9 + ["1: beyond a limit; 5: two of three beyond 2 sigma"]


@pytest.mark.parametrize("kind", ["individuals", "proportion", "rate"])
def test_one_mark_at_a_time_gives_null_and_the_remedy(kind):
    alone = {"value": [5], "order": [1], "chart": kind}
    alone |= {} if kind == "individuals" else {"count": [50]}
    assert control_chart(**alone) == control_chart(**alone, output="centre") == [None]
    assert "Compute Using" in control_chart(**alone, output="note")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"value": [0.2, 0.4], "count": [50, 50], "chart": "proportion"}, "not their rate"),
        ({"value": [0.2, 0.4], "chart": "rate"}, "not their rate"),
        ({"value": [60, 4], "count": [50, 50], "chart": "proportion"}, "above count"),
        ({"value": [2, 4], "count": [50, 50]}, "add chart='proportion'"),
        ({"value": [1, 0], "chart": "rate", "frequency": True}, "frequency is only"),
        ({"value": [2, 4], "laney": True}, "laney is only"),
        ({"value": [2, 4], "chart": "mean", "ties": "sum"}, "only for chart='individuals'"),
        ({"value": [2, 4], "rules": "12"}, "from 1 to 8"),
        ({"value": [2, 4], "order": ["January", "February"]}, "dates or all numbers"),
        ({"value": [2, 4], "order": [1, 1], "ties": "sum", "reference": [1, 0]}, "whole points"),
    ],
)
def test_slips_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        chart(**arguments)


@pytest.mark.parametrize(
    "order", [[1.1969, 2.1969, 1.197], [11969, 21969, 11970], [1011969, 1021969, 1011970]]
)
def test_dates_as_numbers_with_the_year_last_are_refused(order):
    with pytest.raises(InputError, match="year last"):
        control_chart(value=[1, 2, 4], order=order)


@pytest.mark.parametrize(
    "order", [[196911, 196912, 197001], [11950, 11951, 11952], [1969.1, 1969.2, 1970]]
)
def test_other_numbers_are_in_order(order):
    assert control_chart(value=[1, 2, 4], order=order, output="sigma")[0] == pytest.approx(
        1.5 / 1.128
    )


@pytest.mark.parametrize("exposure", [{}, {"count": [1] * 4}])
def test_a_blank_that_may_mean_no_events_is_refused(exposure):
    call = {"order": [1, 2, 3, 4], "chart": "rate", "output": "centre"} | exposure
    with pytest.raises(InputError, match="never false or 0"):
        control_chart(value=[1, None, 2, None], **call)
    assert control_chart(value=[100, None, 200, None], **call)[0] == 150
