"""The plan of an experiment on two-target lineups."""

from typing import Any

import numpy as np

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.options import SEED, whole
from tabpy_visstat.calls.outputs import Field, Rows, Table
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.lineups import lineup_plan
from tabpy_visstat.stats.lineups.repeatable import positions, stream
from tabpy_visstat.stats.lineups.two_targets import POINTS_PER_CLUSTER

SEED_RANGE = 10**9

PARTICIPANTS = whole(
    "participants",
    "The number of participants; by default enough to show each lineup once.",
    None,
    1,
    100_000,
)
REPLICATES = whole("replicates", "The number of data sets for each parameter set.", 3, 1, 100)


class Plan(Analysis):
    @cached_property
    def datasets(self) -> dict[str, np.ndarray]:
        sets = lineup_plan.datasets(self.call[REPLICATES])
        number = np.arange(1, sets.pair.size + 1)
        return sets._asdict() | {
            "dataset": number,
            "replicate": sets.replicate + 1,
            "pair": sets.pair + 1,
            "points": POINTS_PER_CLUSTER * sets.clusters,
            "seed": positions(stream("datasets", self.call[SEED]), SEED_RANGE, 1) + number,
        }

    def assignments(self) -> Rows:
        call, designs = self.call, np.array(lineup_plan.DESIGNS, object)
        participants = call[PARTICIPANTS] or self.datasets["dataset"].size
        random = stream("assignments", call[SEED])
        dataset, design = lineup_plan.assignments(participants, call[REPLICATES], random)
        participant, trial = np.indices(dataset.shape) + 1
        values: dict[str, Any] = {
            "participant": participant,
            "trial": trial,
            "lineup": dataset * designs.size + design + 1,
            "design": designs[design],
        } | {name: values[dataset] for name, values in self.datasets.items()}
        return Rows({name: column.ravel() for name, column in values.items()})


DATASET_FIELDS = (
    Field("dataset", "The data set's number.", int),
    Field("replicate", "Which of the data sets with these parameters it is.", int),
    Field("pair", "Its variability pair, from 1 (both SDs low) to 9 (both high).", int),
    Field("clusters", "The number of clusters, 3 or 5.", int),
    Field("points", "The number of points in a panel.", int),
    Field("sd_trend", "The scatter about the trend."),
    Field("sd_cluster", "The scatter in a cluster."),
    Field(
        "seed", "With the four before it, what makes `two_target_lineup` draw the data set.", int
    ),
)

FUNCTION = Function[Plan](
    name="lineup_design",
    guide="lineups",
    question="Who should see which lineup?",
    keywords="perception study plan assignment",
    summary="A balanced plan of who sees which two-target lineup, in which design.",
    details=f"""
        The plan is that of VanderPlas and Hofmann (2017): 3 or 5 clusters, three levels of
        `sd_trend` and three of `sd_cluster` make 18 parameter sets. With 3 replicates that is 54
        data sets, and in 10 designs 540 lineups. The designs are
        {", ".join(lineup_plan.DESIGNS[:6])},
        {", ".join(lineup_plan.DESIGNS[6:])}.

        Each participant gets every design once, in random order, with all nine variability pairs
        (one of them twice), five lineups of each cluster count, and never the same data set twice.
        However many participants there are, no lineup is shown more than once more than another,
        and adding participants leaves the earlier assignments as they were.
    """,
    analysis=Plan,
    columns=(),
    options=(
        PARTICIPANTS,
        REPLICATES,
        SEED,
    ),
    own_outputs=(),
    tables=(
        Table(
            "assignments",
            "Ten rows for each participant, in the order in which to show the lineups.",
            (),
            (
                Field("participant", "The participant's number.", int),
                Field("trial", "The place in that participant's order, from 1 to 10.", int),
                Field("lineup", "A number for this data set in this design.", int),
                Field("design", "How to draw the lineup.", str),
                *DATASET_FIELDS,
            ),
            Plan.assignments,
        ),
        Table(
            "datasets",
            "One row for each data set.",
            (),
            DATASET_FIELDS,
            lambda plan: Rows(plan.datasets),
        ),
    ),
    examples=({"participants": 1}, {"participants": 20, "replicates": 1, "seed": 5}),
    formula={"participants": "54"},
)
