import numpy as np
import pytest
from scipy import stats

from tabpy_visstat import InputError, two_target_lineup

STUDY = {"sd_trend": 0.25, "sd_cluster": 0.2, "seed": 4}


def table(output, **options):
    return two_target_lineup(output=output, **STUDY | options)


def test_panels_are_standardised_and_say_nothing_of_the_answer():
    panels = table("panels")
    assert [*panels] == ["panel", "point", "x", "y", "group"]
    assert len(panels) == 20 * 45
    for _, panel in panels.groupby("panel"):
        assert panel[["x", "y"]].agg(["mean", "std"]).values.ravel() == pytest.approx([0, 0, 1, 1])
        assert panel["x"].is_monotonic_increasing
        assert panel.groupby("group")["x"].mean().is_monotonic_increasing


def test_a_saved_workbook_keeps_its_lineup_on_every_platform_and_release():
    """Recorded values: they show that the draws do not change, not that they are right."""
    assert table("panels")["y"].iloc[-1] == 1.757264785800608
    assert table("ellipses")["y"].iloc[-2] == 1.6495932265054989
    assert table("bands")["upper"].iloc[-1] == 2.6267709337703375


def test_each_target_is_the_strongest_panel_of_its_kind():
    kinds, scores = table("answer")["kind"], table("statistics")
    assert kinds.value_counts().to_dict() == {"mixture": 18, "cluster": 1, "trend": 1}
    assert kinds[scores["r_squared"].idxmax()] == "trend"
    assert kinds[scores["cluster_index"].idxmax()] == "cluster"


def test_the_targets_positions_are_uniform():
    kinds = np.array([table("answer", seed=seed)["kind"] for seed in range(400)])
    for kind in ("cluster", "trend"):
        assert stats.chisquare((kinds == kind).sum(axis=0)).pvalue > 0.001


def test_statistics_are_those_of_the_points():
    scores = table("statistics", clusters=5).set_index("panel")
    for number, panel in table("panels", clusters=5).groupby("panel"):
        points, sizes = panel[["x", "y"]], panel["group"].value_counts()
        within = ((points - points.groupby(panel["group"]).transform("mean")) ** 2).values.sum()
        r_squared, gini = points.corr().iloc[0, 1] ** 2, 1 - ((sizes / 75) ** 2).sum()
        expected = [r_squared, 1 - within / (2 * 74), sizes.min(), gini]
        assert scores.loc[number].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "smallest"),
    [
        ({"clusters": 3}, 7),
        ({"clusters": 5}, 7),
        ({"clusters": 10, "points": 60, "sd_cluster": 0.01, "sd_trend": 0.01}, 4),
    ],
)
def test_every_panel_has_every_group_and_a_closed_ellipse_for_it(options, smallest):
    sizes = table("panels", **options).groupby(["panel", "group"]).size()
    assert len(sizes) == 20 * options["clusters"] and sizes.min() >= smallest
    ellipses = table("ellipses", **options)
    assert ellipses.notna().all(axis=None)
    paths = ellipses.groupby(["panel", "group"])[["x", "y"]]
    assert paths.size().index.equals(sizes.index) and {*paths.size()} == {52}
    assert paths.first().equals(paths.last())


def test_bands_are_each_panels_line_across_the_shared_width():
    panels, bands = table("panels"), table("bands")
    points, band = panels.query("panel == 7"), bands.query("panel == 7")
    line = np.polyval(np.polyfit(points["x"], points["y"], 1), band["x"])
    assert band["trend"].to_numpy() == pytest.approx(line)
    assert band["x"].iloc[[0, -1]].tolist() == pytest.approx(
        panels["x"].agg(["min", "max"]).tolist()
    )


def test_layers_stack_the_other_tables():
    layers, bands = dict([*table("layers").groupby("layer")]), table("bands")
    for layer, source in (("point", "panels"), ("ellipse", "ellipses")):
        columns = ["panel", "group", "x", "y"]
        assert layers.pop(layer)[columns].values.tolist() == table(source)[columns].values.tolist()
    assert {name: layer["y"].tolist() for name, layer in layers.items()} == {
        name: bands[name].tolist() for name in ("trend", "lower", "upper")
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clusters": 2}, "from 3 to 10"),
        ({"points": 15}, "the number in a whole panel"),
        ({"panels": 2}, "at least 3"),
        ({"points": 2001}, "past the limit"),
        ({"mixture": 50}, "from 0 to 1"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        two_target_lineup(**options)
