"""A lineup in which a cluster target competes with a trend target."""

import numpy as np

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.options import SEED, Option, number, whole
from tabpy_visstat.calls.outputs import Field, Rows, Table
from tabpy_visstat.functions.lineups.arguments import PANEL_NUMBER, PANELS
from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.lineups.ellipses import robust_ellipses
from tabpy_visstat.stats.lineups.panel_lines import Lines
from tabpy_visstat.stats.lineups.repeatable import stream
from tabpy_visstat.stats.lineups.sized_kmeans import sized_kmeans
from tabpy_visstat.stats.lineups.two_targets import POINTS_PER_CLUSTER, Model, cluster_index

LEVEL = 0.9
BAND_VERTICES = 25
FEWEST_PER_CLUSTER = 6
MOST_POINTS = 40_000


def _spread(name: str, doc: str, default: float) -> Option[float]:
    return number(name, doc, default, "a number from 0.01 to 10", lambda sd: 0.01 <= sd <= 10)


CLUSTERS = whole("clusters", "The number of clusters, and of groups in each panel.", 3, 3, 10)
POINTS = whole("points", "The points in a whole panel; by default 15 per cluster.", None, 1, 10_000)
SD_TREND = _spread("sd_trend", "The scatter about the trend. The study used 0.25 to 0.45.", 0.35)
SD_CLUSTER = _spread("sd_cluster", "The scatter in a cluster. The study used 0.2 to 0.35.", 0.25)
MIXTURE = number(
    "mixture",
    "The chance that a point of a null panel comes from the clusters.",
    0.5,
    "a number from 0 to 1",
    lambda share: 0 <= share <= 1,
    abs,
)


class TwoTargets(Analysis):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        clusters, self.panels = call[CLUSTERS], call[PANELS]
        points = call[POINTS] or POINTS_PER_CLUSTER * clusters
        if self.panels < 3:
            raise InputError("panels must be at least 3, for two targets and a null panel.")
        if points < FEWEST_PER_CLUSTER * clusters:
            raise InputError(
                f"points is the number in a whole panel, and {clusters} clusters need at least "
                f"{FEWEST_PER_CLUSTER * clusters}. Leave it out for {POINTS_PER_CLUSTER} in each."
            )
        if points * self.panels > MOST_POINTS:
            raise InputError(
                f"{points:,} points in {self.panels} panels is past the limit of {MOST_POINTS:,}. "
                "Use fewer points or panels."
            )
        self.model = Model(clusters, points, call[SD_TREND], call[SD_CLUSTER])
        self.key = (call[SEED], *self.model, call[MIXTURE], self.panels)
        self.targets = stream("targets", *self.key).permutation(self.panels)[:2]
        self.numbers = np.arange(1, self.panels + 1)
        self.by_panel = Groups(np.repeat(np.arange(self.panels), points), self.panels)

    @cached_property
    def points(self) -> tuple[Floats, Floats]:
        """The x and y of every panel's points, one panel after another."""
        mixtures = np.full(self.panels, self.call[MIXTURE])
        mixtures[self.targets] = 1, 0
        random = stream("points", *self.key)
        x, y = np.concatenate([self.model.draw(random, mixture) for mixture in mixtures], axis=1)
        return x, y

    @cached_property
    def group(self) -> Ints:
        model, random = self.model, stream("groups", *self.key)
        panels = zip(*(values.reshape(self.panels, -1) for values in self.points), strict=True)
        return np.concatenate(
            [sized_kmeans(x, y, model.clusters, model.smallest_group, random) for x, y in panels]
        )

    def panels_table(self) -> Rows:
        x, y = self.points
        panel, point = _numbered(self.panels, self.model.points)
        return Rows({"panel": panel, "point": point, "x": x, "y": y, "group": self.group + 1})

    def ellipses_table(self) -> Rows:
        clusters = self.model.clusters
        groups = self.by_panel.crossed(Groups(self.group, clusters))
        x, y = robust_ellipses(*self.points, groups, LEVEL).paths()
        panel, group, vertex = _numbered(self.panels, clusters, x.shape[1])
        return Rows(
            {"panel": panel, "group": group, "vertex": vertex, "x": x.ravel(), "y": y.ravel()}
        )

    def bands_table(self) -> Rows:
        x, y = self.points
        at = x.min() + (x.max() - x.min()) * (np.arange(BAND_VERTICES) / (BAND_VERTICES - 1))
        band = Lines(x, self.by_panel).prediction_band(y, at, LEVEL)
        panel, vertex = _numbered(self.panels, at.size)
        lines = {name: values.ravel() for name, values in band._asdict().items()}
        return Rows({"panel": panel, "vertex": vertex, "x": np.tile(at, self.panels)} | lines)

    def layers_table(self) -> Rows:
        points, bands = self.panels_table().values, self.bands_table().values
        ellipses = self.ellipses_table().values
        ungrouped = {**bands, "group": np.full(bands["x"].size, np.nan)}
        layers = {
            "point": {**points, "vertex": points["point"]},
            "ellipse": ellipses,
            **{line: ungrouped | {"y": bands[line]} for line in ("trend", "lower", "upper")},
        }
        values = {
            name: np.concatenate([layer[name] for layer in layers.values()])
            for name in ("panel", "group", "vertex", "x", "y")
        }
        sizes = [layer["x"].size for layer in layers.values()]
        return Rows(values | {"layer": np.repeat(np.array([*layers], object), sizes)})

    def statistics_table(self) -> Rows:
        x, y = self.points
        sizes = np.array([np.bincount(group) for group in self.group.reshape(self.panels, -1)])
        values = {
            "panel": self.numbers,
            "r_squared": Lines(x, self.by_panel).r_squared(y),
            "cluster_index": cluster_index(x, y, self.by_panel, self.group),
            "smallest_group": sizes.min(axis=1),
            "gini": 1 - np.square(sizes / self.model.points).sum(axis=1),
        }
        return Rows(values)

    def answer_table(self) -> Rows:
        kind = np.full(self.panels, "mixture", object)
        kind[self.targets] = "cluster", "trend"
        return Rows({"panel": self.numbers, "kind": kind, "is_target": kind != "mixture"})


def _numbered(*sizes: int) -> Ints:
    """Every combination of numbers from 1, with the last changing fastest."""
    return np.indices(sizes).reshape(len(sizes), -1) + 1


X, Y = Field("x", "The horizontal position."), Field("y", "The vertical position.")
GROUP = Field("group", "The k-means group, from 1, for colour, shape and ellipse.", int)
VERTEX = Field("vertex", "The order along the line, for the Path shelf.", int)

FUNCTION = Function[TwoTargets](
    name="two_target_lineup",
    guide="lineups",
    question="Which stands out more, a cluster or a trend?",
    keywords="perception study simulate",
    summary="A simulated lineup with a cluster target, a trend target and mixtures of the two.",
    details=f"""
        The models are those of VanderPlas and Hofmann (2017), "Clusters Beat Trend!?". Each point
        of a null panel comes from a cluster model with chance `mixture`, and otherwise from a trend
        model. Both axes of each panel are standardised. Tables made with the same arguments belong
        to the same lineup, and only `answer` and `statistics` point to its targets. Unlike the
        study's, lineups are not screened for typical statistics: compare `statistics` across seeds.

        Groups come from k-means on each panel's final points, targets included: the tightest of 20
        starts in which every group has at least 4 points and more than points / (2 clusters + 1).
        If 100 starts give none, the nearest points move into the small groups. So every panel has
        every ellipse. Ellipses are ggplot2's robust ones at level 0.9, and bands are prediction
        limits at level 0.9. Points times panels may be at most {MOST_POINTS:,}.
    """,
    analysis=TwoTargets,
    columns=(),
    options=(
        CLUSTERS,
        POINTS,
        SD_TREND,
        SD_CLUSTER,
        MIXTURE,
        PANELS,
        SEED,
    ),
    own_outputs=(),
    tables=(
        Table(
            "panels",
            "One row for each point.",
            (),
            (
                PANEL_NUMBER,
                Field("point", "The point's number, from left to right.", int),
                X,
                Y,
                GROUP,
            ),
            TwoTargets.panels_table,
        ),
        Table(
            "ellipses",
            "A closed path around each group of each panel.",
            (),
            (PANEL_NUMBER, GROUP, VERTEX, X, Y),
            TwoTargets.ellipses_table,
        ),
        Table(
            "bands",
            "Each panel's trend line and error band, across the width that all panels share.",
            (),
            (
                PANEL_NUMBER,
                VERTEX,
                X,
                Field("trend", "The least-squares line."),
                Field("lower", "The lower prediction limit."),
                Field("upper", "The upper prediction limit."),
            ),
            TwoTargets.bands_table,
        ),
        Table(
            "layers",
            "The points, ellipses and bands stacked, so that one sheet can draw any design.",
            (),
            (
                PANEL_NUMBER,
                Field("layer", "point, ellipse, trend, lower or upper.", str),
                GROUP,
                VERTEX,
                X,
                Y,
            ),
            TwoTargets.layers_table,
        ),
        Table(
            "statistics",
            "How strong each panel's trend and clusters are. Keep it from the viewers.",
            (),
            (
                PANEL_NUMBER,
                Field("r_squared", "The R-squared of the line of y on x."),
                Field("cluster_index", "The share of the squared distances between the groups."),
                Field("smallest_group", "The number of points in the smallest group.", int),
                Field("gini", "The Gini impurity of the groups' sizes; largest if they are equal."),
            ),
            TwoTargets.statistics_table,
        ),
        Table(
            "answer",
            "One row for each panel. Keep it from the viewers.",
            (),
            (
                PANEL_NUMBER,
                Field("kind", "cluster or trend for the targets, and mixture for the others.", str),
                Field("is_target", "Whether the panel is one of the two targets.", bool),
            ),
            TwoTargets.answer_table,
        ),
    ),
    picture=pictures.Picture(
        (pictures.TwoTargets(title="Which panel is the most different?", panels=PANELS),)
    ),
    examples=(
        {"clusters": 3, "seed": 1, "output": "answer"},
        {"clusters": 4, "points": 24, "sd_trend": 0.25, "mixture": 0.4, "panels": 4},
    ),
    formula={"clusters": "3", "seed": "1"},
)
