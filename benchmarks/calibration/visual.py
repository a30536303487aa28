"""Calibration studies of lineups and their analysis."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import tabpy_visstat as visstat
from benchmarks.calibration.simulation import (
    Random,
    Rate,
    by_group,
    one_by_one,
    rejects,
)


def lineup_picks(random: Random, replicates: int) -> Iterator[Rate]:
    test = partial(by_group, visstat.lineup_test, is_target=np.arange(20) == 0)
    for alpha in (0.1, 0.5):
        picks = random.multinomial(30, random.dirichlet([alpha] * 20, replicates))
        yield rejects(f"`lineup_test`, 30 viewers, true alpha {alpha}", test(picks=picks)["p"])
    picks = random.multinomial(30, [1 / 20] * 20, replicates)
    yield rejects(
        "`lineup_test` binomial, new data for each", test(picks=picks, method="binomial")["p"]
    )


def lineups(random: Random, replicates: int) -> Iterator[Rate]:
    x = np.arange(40.0)
    for null, slope in (("permute", 0), ("rotate", 1)):
        p = []
        for y in slope * x + random.normal(size=(replicates, x.size)):
            data = {"x": x, "y": y}
            answer = visstat.lineup(table=data, x="x", y="y", null=null, output="answer")
            distance = np.array(answer["distance"])
            p.append((distance >= distance[answer["target"][0] - 1]).mean())
        yield rejects(f"`lineup` {null}: the target is the most distant of 20", p)


def faceoffs(random: Random, replicates: int) -> Iterator[Rate]:
    participant, dataset = np.divmod(np.arange(800), 20)
    log_odds = random.normal(size=(replicates, 40))[:, participant]
    log_odds += random.normal(0, 0.7, (replicates, 20))[:, dataset]
    trials = {"participant": participant, "dataset": dataset, "x1": (participant + dataset) % 2}
    p = one_by_one(visstat.faceoff, "p", outcome=random.logistic(log_odds) > 0, **trials)
    yield rejects("`faceoff` `p`, 40 participants, 20 data sets", p)
