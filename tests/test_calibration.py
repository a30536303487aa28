"""The simulations of the accuracy page, with fewer replicates."""

import pytest

from benchmarks import calibration
from benchmarks.calibration.simulation import SLACK, Rate

REPLICATES = {
    calibration.means: 1000,
    calibration.differences: 4000,
    calibration.proportions: 4000,
    calibration.ab_tests: 2000,
    calibration.league_tables: 300,
    calibration.scores: 1000,
    calibration.control_charts: 2000,
    calibration.curves: 2000,
    calibration.comparisons: 400,
    calibration.robust_curves: 800,
    calibration.competing_risks: 400,
    calibration.cox_models: 300,
    calibration.cox_quantiles: 300,
    calibration.cox_repeated_events: 200,
    calibration.parametric_models: 500,
    calibration.turnbull_curves: 200,
    calibration.regressions: 500,
    calibration.agreement: 4000,
    calibration.lineup_picks: 4000,
}


@pytest.mark.parametrize("study", REPLICATES, ids=lambda study: study.__name__)
def test_intervals_cover_and_tests_hold_their_level(study):
    rates = list(calibration.rates(study, REPLICATES[study]))
    assert [rate for rate in rates if not rate.passes] == []
    assert any(rate.verdict == "" for rate in rates)


@pytest.mark.parametrize(
    ("nominal", "rate", "verdict"),
    [(0.95, 0.9, "FAILED"), (0.05, 0.1, "FAILED"), (0.05, 0.06, "liberal"), (0.95, 1, "cautious")],
)
def test_a_departure_is_reported(nominal, rate, verdict):
    assert Rate("", nominal, rate, 10_000, SLACK).verdict == verdict
