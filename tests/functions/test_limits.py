"""Calls that would pass the time-out are refused. Each limit is lowered here to fit a test."""

import numpy as np
import pytest

import tabpy_visstat
from tabpy_visstat import InputError

RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(size=(2, 600))
FLAG, THREE = RANDOM.integers(0, 2, 600), np.arange(600) % 3
CASES = {
    "regression.design.MOST_GROUPS": (3, "regression", {"outcome": A, "x1": B, "group": THREE}),
    "survival.cox_limits.MOST_COEFFICIENTS": (
        6,
        "cox",
        {"time": np.exp(A), "event": FLAG, "x1": B, "x2": B**2, "group": THREE, "output": "risk"},
    ),
    "agreement.analysis.MOST_SLOW_TREND_PAIRS": (
        600,
        "bland_altman",
        {"a": A, "b": B, "group": THREE, "output": "trend"},
    ),
    "bayes.analysis.MOST_REFITTED": (
        12_000,
        "naive_bayes",
        {"label": FLAG, "x1": A, "x2": B, "folds": 10, "output": "cv_auc"},
    ),
    "bayes.analysis.MOST_VALIDATED_IN_GROUPS": (
        2520,
        "naive_bayes",
        {"label": FLAG, "x1": A, "x2": B, "group": THREE, "output": "cv_accuracy"},
    ),
    "intervals.proportion_ci.MOST_BETA_INTERVALS": (
        2,
        "proportion_ci",
        {"successes": [5, 6, 7], "count": [10, 2000, 3000], "method": "exact", "output": "lower"},
    ),
}


@pytest.mark.parametrize("limit", CASES)
def test_a_call_is_answered_at_its_limit_and_refused_past_it(limit, monkeypatch):
    size, name, arguments = CASES[limit]
    function = getattr(tabpy_visstat, name)
    monkeypatch.setattr(f"tabpy_visstat.functions.{limit}", size)
    assert None not in function(**arguments)
    monkeypatch.setattr(f"tabpy_visstat.functions.{limit}", size - 1)
    with pytest.raises(InputError, match="past the limit of"):
        function(**arguments)
