"""How often each interval covers the truth, and each test rejects a true null hypothesis."""

import zlib
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.calibration.everyday import ab_tests, control_charts, league_tables, scores
from benchmarks.calibration.intervals import agreement, differences, means, proportions
from benchmarks.calibration.models import (
    changing_predictors,
    cox_models,
    cox_quantiles,
    cox_repeated_events,
    flexible_models,
    parametric_models,
    regressions,
    turnbull_curves,
)
from benchmarks.calibration.simulation import LEVEL, Random, Rate
from benchmarks.calibration.survival import (
    comparisons,
    competing_risks,
    curves,
    late_entry,
    robust_curves,
)
from benchmarks.calibration.visual import faceoffs, lineup_picks, lineups

Study = Callable[[Random, int], Iterator[Rate]]
REPLICATES: dict[Study, int] = {
    means: 20_000,
    differences: 20_000,
    proportions: 20_000,
    ab_tests: 20_000,
    league_tables: 2_500,
    scores: 10_000,
    control_charts: 20_000,
    curves: 10_000,
    comparisons: 4_000,
    robust_curves: 8_000,
    competing_risks: 4_000,
    late_entry: 4_000,
    cox_models: 2_000,
    cox_quantiles: 2_000,
    cox_repeated_events: 2_000,
    changing_predictors: 2_000,
    parametric_models: 4_000,
    turnbull_curves: 1_000,
    flexible_models: 200,
    regressions: 4_000,
    agreement: 20_000,
    lineup_picks: 20_000,
    lineups: 1_000,
    faceoffs: 500,
}


def rates(study: Study, replicates: int) -> Iterator[Rate]:
    """Seeded by the study's name, so that adding a study changes no other."""
    return study(np.random.default_rng(zlib.crc32(study.__name__.encode())), replicates)


def calibration() -> bool:
    print("| Interval or test | Nominal, % | Found, % | Monte Carlo SE | Departure |")
    print("| --- | --: | --: | --: | --- |")
    passed = True
    for study, replicates in REPLICATES.items():
        for rate in rates(study, replicates):
            decimals = 2 if rate.nominal < LEVEL else 1
            found = (f"{100 * each:.{decimals}f}" for each in (rate.rate, rate.error))
            figures = " | ".join([f"{100 * rate.nominal:.2g}", *found])
            print(f"| {rate.call} | {figures} | {rate.verdict} |", flush=True)
            passed &= rate.passes
    return passed
