import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tabpy_visstat import InputError, lineup
from tabpy_visstat.stats.lineups.null_panels import DISTRIBUTIONS

RANDOM = np.random.RandomState(0)
X = RANDOM.uniform(0, 10, 30)
DATA = pd.DataFrame(
    {
        "Id": RANDOM.permutation(30),
        "X": X,
        "Y": 20 + X + RANDOM.normal(size=30),
        "Count": RANDOM.poisson(4, 30),
        "Site": ["a", "b", "c"] * 10,
    }
)
NAMES = {"y": "Y", "x": "X", "id": "Id"}
NULLS = [{"null": null} for null in ("permute", "rotate", "residual", "bootstrap")]
NULLS += [{"distribution": name} for name in DISTRIBUTIONS if name != "poisson"]
NULLS += [{"distribution": "poisson", "y": "Count"}]
EVERY_NULL = pytest.mark.parametrize("null", NULLS, ids=lambda null: next(iter(null.values())))


def scaffold(data=DATA, panels=20):
    return data.merge(pd.DataFrame({"Panel": range(1, panels + 1)}), how="cross")


def on_marks(marks, **arguments):
    arguments = NAMES | {"panel": "Panel"} | arguments
    fields = {name: marks[v].tolist() for name, v in arguments.items() if v in [*marks]}
    return lineup(**arguments | fields)


def panels_of(data=DATA, **arguments):
    """The real panel and a list of the null ones."""
    arguments = NAMES | arguments
    target = lineup(table=data, output="answer", **arguments)["target"][0]
    panels = dict([*lineup(table=data, **arguments).groupby("panel")])
    return panels.pop(target), [*panels.values()]


@EVERY_NULL
@pytest.mark.parametrize("strata", [None, "Site"])
def test_only_the_target_holds_the_real_data(null, strata):
    marks = scaffold()
    real = marks[null.get("y", "Y")] == on_marks(marks, strata=strata, **null)
    whole = real.groupby(marks["Panel"]).transform("all")
    assert on_marks(marks, strata=strata, output="is_target", **null) == whole.tolist()
    assert {*on_marks(marks, strata=strata, output="target", **null)} == {*marks["Panel"][whole]}
    assert whole.sum() == len(DATA)


@EVERY_NULL
@pytest.mark.parametrize("output", ["y", "residual", "distance"])
def test_the_same_bytes_in_any_order_and_one_panel_at_a_time(null, output):
    marks, options = scaffold(panels=4), null | {"output": output, "panels": 4, "strata": "Site"}
    marks["all"] = on_marks(marks, **options)
    shuffled = marks.sample(frac=1, random_state=1)
    assert on_marks(shuffled, **options) == shuffled["all"].tolist()
    for _, panel in shuffled.groupby("Panel"):
        assert on_marks(panel, **options) == panel["all"].tolist()


def test_the_table_is_the_same_lineup_as_the_calculated_field():
    marks = scaffold().sort_values(["Panel", "Id"])
    table = lineup(table=DATA, **NAMES, null="rotate")
    for output in ("y", "fitted", "residual"):
        assert table[output].tolist() == on_marks(marks, null="rotate", output=output)


def test_a_saved_workbook_keeps_its_lineup_on_every_platform_and_release():
    """Recorded values: they show that the draws do not change, not that they are right."""
    rows = {"y": [1.5, 2.0, 4.5, 3.0, 7.0], "x": [1, 2, 3, 4, 5], "id": [*"abcde"], "panel": 2}
    assert lineup(**rows, output="target")[0] == 1
    assert lineup(**rows) == [3.0, 4.5, 7.0, 2.0, 1.5]
    assert lineup(**rows, null="rotate")[:2] == [1.2096071354363769, 1.8801452558514287]
    assert lineup(**rows, distribution="gamma")[:2] == [3.864318838994573, 2.482582951406783]


def test_global_random_state_is_untouched():
    before = np.random.get_state()[1].copy(), np.random.get_state()[2]
    for null in NULLS:
        lineup(table=DATA, **NAMES | null)
    assert (np.random.get_state()[1] == before[0]).all() and np.random.get_state()[2] == before[1]


def test_rounding_noise_in_a_sum_does_not_redraw_the_lineup():
    marks = scaffold()
    noisy = marks.assign(Y=marks["Y"] * (1 + 2e-16 * (marks["Panel"] % 3)))
    assert on_marks(noisy) == pytest.approx(on_marks(marks), rel=1e-14)


@pytest.mark.parametrize("shift", [0, 1e9])
def test_other_data_gets_another_target_from_the_default_seed(shift):
    random = np.random.RandomState(1)
    targets = [
        lineup(y=shift + random.rand(5), id=range(5), output="target")[0] for _ in range(400)
    ]
    assert stats.chisquare(np.bincount(targets, minlength=21)[1:]).pvalue > 0.001


@pytest.mark.parametrize(
    "null", [{"null": "permute"}, {"null": "rotate"}, {"distribution": "lognormal", "x": None}]
)
def test_under_the_null_the_position_and_distance_rank_are_uniform(null):
    random, positions, ranks = np.random.RandomState(2), [], []
    for seed in range(300):
        y = random.normal(size=30) + X * (null.get("null") == "rotate")
        table = {"Y": np.exp(y) if "distribution" in null else y, "X": X, "Id": np.arange(30)}
        answer = lineup(table=table, **NAMES | null, panels=5, seed=seed, output="answer")
        ties_broken = np.array(answer["distance"]) + random.uniform(0, 1e-9, 5)
        positions.append(answer["target"][0] - 1)
        ranks.append((ties_broken > ties_broken[positions[-1]]).sum())
    for values in (positions, ranks):
        assert stats.chisquare(np.bincount(values, minlength=5)).pvalue > 0.001


def test_a_real_pattern_is_the_most_distant_panel():
    curved = DATA.assign(Y=DATA["Y"] + (X - 5) ** 2)
    for data, null in ((DATA, "permute"), (curved, "rotate")):
        answer = lineup(table=data, **NAMES, null=null, output="answer")
        assert answer["is_target"][answer["distance"].idxmax()]


def test_distance_is_the_mean_over_the_other_panels_of_that_between_grid_counts():
    panels = lineup(table=DATA, **NAMES).groupby("panel")
    counts = np.array([np.histogram2d(p["X"], p["y"], 5)[0].ravel() for _, p in panels])
    expected = np.linalg.norm(counts[:, None] - counts, axis=2).sum(axis=1) / 19
    assert lineup(table=DATA, **NAMES, output="answer")["distance"].tolist() == pytest.approx(
        expected
    )


def test_permutation_stays_within_strata():
    real, nulls = panels_of(strata="Site")
    for panel in nulls:
        assert sorted(zip(panel["Site"], panel["y"], strict=True)) == sorted(
            zip(real["Site"], real["y"], strict=True)
        )


@pytest.mark.parametrize(("shift", "unit"), [(0, 1), (1e9, 1), (0, 1e-9)])
def test_rotation_keeps_each_stratums_line_and_sum_of_squares(shift, unit):
    data = DATA.assign(X=X * unit + shift, Y=DATA["Y"] * unit + shift)
    real, nulls = panels_of(data, null="rotate", strata="Site")

    def fits(panel):
        sites = panel.assign(X=(panel["X"] - shift) / unit, y=(panel["y"] - shift) / unit)
        fitted = [np.polyfit(s["X"], s["y"], 1, full=True)[:2] for _, s in sites.groupby("Site")]
        return np.concatenate([np.concatenate(fit) for fit in fitted])

    for panel in nulls:
        assert fits(panel) == pytest.approx(fits(real), rel=1e-5)


def test_shuffled_and_bootstrapped_residuals_are_the_real_ones():
    for null in ("residual", "bootstrap"):
        real, nulls = panels_of(null=null)
        line = np.polyval(np.polyfit(real["X"], real["y"], 1), real["X"])
        assert real["fitted"].to_numpy() == pytest.approx(line)
        for panel in nulls:
            drawn = {*(panel["y"] - line).round(8)}
            assert drawn <= {*real["residual"].round(8)}
            assert (len(drawn) == len(DATA)) == (null == "residual")
            # A panel whose residuals still had a slope would stand out from the real one.
            assert panel["residual"] @ panel["X"] == pytest.approx(0, abs=1e-9)


def test_a_text_x_gives_residuals_from_category_means():
    _, nulls = panels_of(x="Site", null="rotate")
    means = DATA.groupby("Site")["Y"].mean().tolist()
    assert nulls[0].groupby("Site")["y"].mean().tolist() == pytest.approx(means)


@pytest.mark.parametrize(
    ("name", "truth"),
    [
        ("normal", stats.norm(1e9, 2)),
        ("lognormal", stats.lognorm(0.8, scale=30)),
        ("exponential", stats.expon(scale=1e-9)),
        ("gamma", stats.gamma(3, scale=2)),
        ("uniform", stats.uniform(-4, 9)),
        ("poisson", stats.poisson(6)),
    ],
)
def test_a_fitted_distribution_draws_what_the_data_came_from(name, truth):
    y = truth.rvs(4000, random_state=3)
    drawn = lineup(y=y, id=range(y.size), panel=1, distribution=name, rorschach=True)
    assert stats.ks_2samp(drawn, y, method="asymp").pvalue > 0.001
    assert np.std(drawn) == pytest.approx(truth.std(), rel=0.15)


@EVERY_NULL
def test_a_stratum_of_one_row_keeps_its_value(null):
    data = DATA.assign(Site=[None] + ["a"] * 29)
    table = lineup(table=data, **NAMES | null, strata="Site")
    assert {*table["y"][table["Site"].isna()]} == {data[null.get("y", "Y")][0]}
    assert table["y"].notna().all()


def test_a_rorschach_lineup_has_no_real_panel_and_none_of_the_real_lineups_nulls():
    marks = scaffold()
    blots, usual = (np.reshape(on_marks(marks, rorschach=r), (30, 20)) for r in (True, False))
    assert not (blots[:, :, None] == usual[:, None, :]).all(axis=0).any()
    assert not any(on_marks(marks, rorschach=True, output="is_target"))
    assert {*on_marks(marks, rorschach=True, output="target")} == {None}


def test_the_panels_table_holds_nothing_that_marks_the_real_panel():
    data = DATA.assign(Copy=DATA["Y"], Y=DATA["Y"].mask(X > 9))
    table = lineup(table=data, **NAMES)
    assert [*table] == ["Id", "X", "panel", "row", "y", "fitted", "residual", "n", "note"]
    shared = table[["Id", "X", "row", "n", "note"]].to_numpy().reshape(20, -1)
    assert (shared == shared[0]).all()
    assert "rows were left out" in table["note"][0]


def test_without_an_id_the_row_order_neither_matters_nor_tells():
    arguments = {"x": "Site", "id": None}
    real, _ = panels_of(DATA.sort_values("Y"), **arguments)
    assert not any(site["y"].is_monotonic_increasing for _, site in real.groupby("Site"))
    assert real.equals(panels_of(DATA, **arguments)[0])


def test_a_row_with_a_null_is_left_out_of_every_panel():
    marks = scaffold(DATA.assign(X=DATA["X"].mask(DATA["Id"] == 4)))
    y = pd.Series(on_marks(marks))
    assert y.isna().equals(marks["Id"] == 4)
    assert y.dropna().tolist() == on_marks(marks.dropna())
    assert {*on_marks(marks, output="n")} == {29}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"y": [1], "id": [1]}, "Compute Using"),
        ({"y": [2, 2, 2], "id": [1, 2, 3]}, "does not vary"),
        ({"y": [0.1, 0.2, 0.3], "x": [1, 2, 3], "id": [1, 2, 3], "null": "rotate"}, "exactly"),
    ],
)
def test_data_that_cannot_vary_gives_nulls_and_a_reason(arguments, reason):
    for output in ("y", "target", "is_target", "distance"):
        assert {*lineup(**arguments, panel=1, output=output)} == {None}
    assert reason in lineup(**arguments, panel=1, output="note")[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": [1, 2, 1, 3]}, "id of mark 2 is missing from another panel"),
        ({"id": [1, 2, 2, 2]}, "mark 4 repeats an earlier id"),
        ({"y": [5, 6, 5, 7]}, "y must be the same .* mark 4"),
        ({"y": [5, 6, None, 6]}, "y must be the same .* mark 3"),
        ({"panel": [0, 0, 1, 1]}, "from 1 to 20, but at mark 1"),
        ({"panel": [1, 1, 21, 21]}, "from 1 to 20, but at mark 3"),
        ({"id": None}, "panel needs id"),
        ({"panel": None}, "needs panel"),
        ({"null": "rotate", "distribution": "gamma"}, "goes only with"),
        ({"y": [5, 0, 5, 0], "distribution": "lognormal"}, "above 0 .* mark 2"),
        ({"y": [-1, 6, -1, 6], "distribution": "gamma"}, "0 or more .* mark 1"),
        ({"y": [5, 0.5, 5, 0.5], "distribution": "poisson"}, "whole number .* mark 2"),
        ({"y": [5, 3e9, 5, 3e9], "distribution": "poisson"}, "limit"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(InputError, match=message):
        lineup(**{"y": [5, 6, 5, 6], "id": [1, 2, 1, 2], "panel": [1, 1, 2, 2]} | change)


def test_the_real_y_cannot_be_copied_in_as_another_argument():
    with pytest.raises(InputError, match="id and y name the same column"):
        lineup(table=DATA, y="Y", id="Y")


def test_too_many_points_are_refused():
    with pytest.raises(InputError, match="50,001 rows in 100 panels is past the limit"):
        lineup(table={"Y": np.arange(50_001.0)}, y="Y", panels=100)
