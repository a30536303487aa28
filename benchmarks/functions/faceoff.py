import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import tabpy_visstat
from benchmarks.functions import Workload
from benchmarks.timing import Ratio, r_seconds, seconds

STUDY_TRIALS = 9_959
PREDICTORS = ["sd_trend", "sd_cluster", "K", "plot_type"]
GLMER = (
    f"glmer(chose_cluster ~ {' + '.join(PREDICTORS)} + (1 | dataset) + (1 | participant), data, "
    "binomial, control = glmerControl(optimizer = 'bobyqa'))"
)


def simulated_trials(random: np.random.Generator, n: int) -> pd.DataFrame:
    """Trials of the study's plan, five in six of them with a target, and effects of its size."""
    participants = n * 12 // 100 + 1
    plan = tabpy_visstat.lineup_design(participants=min(participants, 54_000))
    rows = np.sort(random.choice(10 * participants, n, replace=False))
    trials = plan.iloc[rows % len(plan)].rename(columns={"clusters": "K", "design": "plot_type"})
    trials["participant"] = rows // 10
    log_odds = (
        1 + 16 * trials["sd_trend"] - 16 * trials["sd_cluster"] - 0.3 * trials["K"]
        + random.normal(0, 0.4, 10)[trials["lineup"] % 10]
        + random.normal(0, 1.1, participants)[trials["participant"]]
        + random.normal(0, 0.9, 54)[trials["dataset"] - 1]
    )  # fmt: skip
    trials["chose_cluster"] = (random.logistic(size=n) < log_odds).astype(int)
    return trials[["chose_cluster", "participant", "dataset", *PREDICTORS]]


def _arguments(trials: pd.DataFrame, **options: str) -> dict[str, Any]:
    names = {"outcome": "chose_cluster", "participant": "participant", "dataset": "dataset"}
    names |= {f"x{at}": name for at, name in enumerate(PREDICTORS, 1)}
    return {argument: trials[name].to_numpy() for argument, name in names.items()} | options


WORKLOADS: dict[str, Workload] = {
    "probability": lambda random, n: _arguments(simulated_trials(random, n), output="probability"),
    "terms": lambda random, n: _arguments(simulated_trials(random, n), output="terms"),
}


def rivals() -> Iterator[Ratio]:
    if folder := os.environ.get("VISSTAT_REFERENCE"):
        trials, kind = pd.read_csv(Path(folder, "data", "faceoff.csv")), "the study's"
        trials = trials[trials["chose_cluster"] + trials["chose_trend"] > 0]
    else:
        trials, kind = simulated_trials(np.random.default_rng(0), STUDY_TRIALS), "simulated"
    # A p-value needs the standard errors, which glmer's time includes too.
    arguments = _arguments(trials, term="x1", output="p")
    yield Ratio(
        f"faceoff, {kind} {len(trials):,} trials",
        "lme4::glmer",
        seconds(lambda: tabpy_visstat.faceoff(**arguments)),
        r_seconds("lme4", GLMER, trials),
        required=10,
        aim=50,
    )
