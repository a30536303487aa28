# Generated from the declarations by tabpy_visstat.tableau.reference.
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, TypeAlias, TypedDict, Unpack

from pandas import DataFrame

from tabpy_visstat.calls.errors import InputError as InputError

__version__: str
_Column: TypeAlias = Iterable[Any] | str | float | date | None
_Option: TypeAlias = Iterable[Any] | str | float | None
_Table: TypeAlias = DataFrame | Mapping[str, Iterable[Any]] | None

class _Predictors(TypedDict, total=False):
    x1: _Column
    x2: _Column
    x3: _Column
    x4: _Column
    x5: _Column
    x6: _Column
    x7: _Column
    x8: _Column
    x9: _Column
    x10: _Column
    x11: _Column
    x12: _Column
    x13: _Column
    x14: _Column
    x15: _Column
    x16: _Column
    x17: _Column
    x18: _Column
    x19: _Column
    x20: _Column
    x21: _Column
    x22: _Column
    x23: _Column
    x24: _Column
    x25: _Column
    x26: _Column
    x27: _Column
    x28: _Column
    x29: _Column
    x30: _Column
    x31: _Column
    x32: _Column
    x33: _Column
    x34: _Column
    x35: _Column
    x36: _Column
    x37: _Column
    x38: _Column
    x39: _Column
    x40: _Column
    x41: _Column
    x42: _Column
    x43: _Column
    x44: _Column
    x45: _Column
    x46: _Column
    x47: _Column
    x48: _Column
    x49: _Column
    x50: _Column
    x51: _Column
    x52: _Column
    x53: _Column
    x54: _Column
    x55: _Column
    x56: _Column
    x57: _Column
    x58: _Column
    x59: _Column
    x60: _Column
    x61: _Column
    x62: _Column
    x63: _Column
    x64: _Column
    x65: _Column
    x66: _Column
    x67: _Column
    x68: _Column
    x69: _Column
    x70: _Column
    x71: _Column
    x72: _Column
    x73: _Column
    x74: _Column
    x75: _Column
    x76: _Column
    x77: _Column
    x78: _Column
    x79: _Column
    x80: _Column
    x81: _Column
    x82: _Column
    x83: _Column
    x84: _Column
    x85: _Column
    x86: _Column
    x87: _Column
    x88: _Column
    x89: _Column
    x90: _Column
    x91: _Column
    x92: _Column
    x93: _Column
    x94: _Column
    x95: _Column
    x96: _Column
    x97: _Column
    x98: _Column
    x99: _Column
    x100: _Column

def zscore(
    *,
    value: _Column,
    reference: _Column = None,
    group: _Column = None,
    count: _Column = None,
    sd: _Column = None,
    order: _Column = None,
    method: _Option = "standard",
    window: _Option = None,
    ties: _Option = "refuse",
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """How unusual is this value?"""

def zscore_difference(
    *,
    value: _Column,
    analysis: _Column,
    comparison: _Column,
    reference: _Column = None,
    within: _Column = None,
    group: _Column = None,
    count: _Column = None,
    sd: _Column = None,
    method: _Option = "standard",
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Where does one set differ from another?"""

def control_chart(
    *,
    value: _Column,
    order: _Column,
    reference: _Column = None,
    group: _Column = None,
    count: _Column = None,
    sd: _Column = None,
    rows: _Column = None,
    chart: _Option = "individuals",
    ties: _Option = "refuse",
    sigmas: _Option = 3,
    rules: _Option = "1",
    laney: _Option = False,
    frequency: _Option = None,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Is this day unusual?"""

def mean_ci(
    *,
    value: _Column,
    group: _Column = None,
    count: _Column = None,
    sd: _Column = None,
    subject: _Column = None,
    confidence: _Option = 0.95,
    method: _Option = "t",
    resamples: _Option = 2000,
    seed: _Option = 0,
    pool: _Option = False,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """How sure is this average?"""

def mean_difference(
    *,
    value: _Column,
    condition: _Column,
    group: _Column = None,
    count: _Column = None,
    sd: _Column = None,
    subject: _Column = None,
    baseline: _Option = None,
    confidence: _Option = 0.95,
    adjust: _Option = "holm",
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Do these averages really differ?"""

def proportion_ci(
    *,
    successes: _Column,
    count: _Column = None,
    rows: _Column = None,
    group: _Column = None,
    confidence: _Option = 0.95,
    method: _Option = "wilson",
    pool: _Option = False,
    frequency: _Option = None,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """How sure is this rate?"""

def proportion_difference(
    *,
    successes: _Column,
    count: _Column = None,
    rows: _Column = None,
    condition: _Column,
    group: _Column = None,
    baseline: _Option = None,
    confidence: _Option = 0.95,
    method: _Option = "auto",
    adjust: _Option = "holm",
    target_lift: _Option = None,
    power: _Option = 0.8,
    frequency: _Option = None,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Did B beat A?"""

def rate_posterior(
    *,
    successes: _Column,
    count: _Column = None,
    rows: _Column = None,
    condition: _Column = None,
    group: _Column = None,
    prior: _Option = "uniform",
    prior_successes: _Option = None,
    prior_failures: _Option = None,
    threshold: _Option = None,
    best: _Option = "highest",
    confidence: _Option = 0.95,
    frequency: _Option = None,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Which rate is really the best?"""

def km(
    *,
    time: _Column = None,
    event: _Column = None,
    event_count: _Column = None,
    count: _Column = None,
    rows: _Column = None,
    other_status: _Column = None,
    start: _Column = None,
    end: _Column = None,
    as_of: _Column = None,
    entry: _Column = None,
    group: _Column = None,
    at: _Column = None,
    ahead: _Column = None,
    revenue: _Column = None,
    weight: _Column = None,
    subject: _Column = None,
    train: _Column = None,
    event_value: _Option = None,
    blank: _Option = None,
    unit: _Option = "days",
    confidence: _Option = 0.95,
    interval: _Option = "log-log",
    horizon: _Option = None,
    baseline: _Option = None,
    share: _Option = 0.5,
    discount: _Option = 0.0,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """How long do they last?"""

def logrank(
    *,
    time: _Column = None,
    event: _Column = None,
    event_count: _Column = None,
    count: _Column = None,
    rows: _Column = None,
    other_status: _Column = None,
    start: _Column = None,
    end: _Column = None,
    as_of: _Column = None,
    entry: _Column = None,
    group: _Column,
    strata: _Column = None,
    event_value: _Option = None,
    blank: _Option = None,
    unit: _Option = "days",
    method: _Option = "logrank",
    baseline: _Option = None,
    adjust: _Option = "holm",
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Does one group really last longer?"""

def cumulative_incidence(
    *,
    time: _Column = None,
    cause: _Column,
    count: _Column = None,
    start: _Column = None,
    end: _Column = None,
    as_of: _Column = None,
    entry: _Column = None,
    group: _Column = None,
    at: _Column = None,
    train: _Column = None,
    event_value: _Option = None,
    censored_value: _Option = None,
    blank: _Option = None,
    unit: _Option = "days",
    confidence: _Option = 0.95,
    interval: _Option = "log-log",
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """What share leave for each reason?"""

def cox(
    *,
    time: _Column = None,
    event: _Column = None,
    event_count: _Column = None,
    count: _Column = None,
    rows: _Column = None,
    other_status: _Column = None,
    start: _Column = None,
    end: _Column = None,
    as_of: _Column = None,
    entry: _Column = None,
    strata: _Column = None,
    weight: _Column = None,
    subject: _Column = None,
    train: _Column = None,
    group: _Column = None,
    at: _Column = None,
    ahead: _Column = None,
    revenue: _Column = None,
    event_value: _Option = None,
    blank: _Option = None,
    unit: _Option = "days",
    predictors: _Option = None,
    categorical: _Option = None,
    continuous: _Option = None,
    baseline: _Option = None,
    interactions: _Option = None,
    splines: _Option = None,
    spline_df: _Option = 3,
    term: _Option = None,
    confidence: _Option = 0.95,
    ties: _Option = "efron",
    horizon: _Option = None,
    share: _Option = 0.5,
    discount: _Option = 0.0,
    table: _Table = None,
    output: str | None = None,
    **x1_x2_and_so_on: Unpack[_Predictors],
) -> Any:
    """What makes them leave or fail sooner?"""

def survival_model(
    *,
    time: _Column = None,
    event: _Column = None,
    event_count: _Column = None,
    count: _Column = None,
    rows: _Column = None,
    other_status: _Column = None,
    start: _Column = None,
    end: _Column = None,
    as_of: _Column = None,
    entry: _Column = None,
    time_low: _Column = None,
    time_high: _Column = None,
    weight: _Column = None,
    subject: _Column = None,
    train: _Column = None,
    group: _Column = None,
    at: _Column = None,
    ahead: _Column = None,
    revenue: _Column = None,
    model: _Option = "weibull",
    knots: _Option = None,
    event_value: _Option = None,
    blank: _Option = None,
    unit: _Option = "days",
    predictors: _Option = None,
    categorical: _Option = None,
    continuous: _Option = None,
    baseline: _Option = None,
    interactions: _Option = None,
    splines: _Option = None,
    spline_df: _Option = 3,
    term: _Option = None,
    confidence: _Option = 0.95,
    horizon: _Option = None,
    share: _Option = 0.5,
    discount: _Option = 0.0,
    table: _Table = None,
    output: str | None = None,
    **x1_x2_and_so_on: Unpack[_Predictors],
) -> Any:
    """Which live customers are at risk, and what are they worth?"""

def regression(
    *,
    outcome: _Column,
    count: _Column = None,
    sd: _Column = None,
    rows: _Column = None,
    exposure: _Column = None,
    weight: _Column = None,
    subject: _Column = None,
    train: _Column = None,
    group: _Column = None,
    model: _Option = "linear",
    predictors: _Option = None,
    categorical: _Option = None,
    continuous: _Option = None,
    baseline: _Option = None,
    interactions: _Option = None,
    splines: _Option = None,
    spline_df: _Option = 3,
    term: _Option = None,
    confidence: _Option = 0.95,
    frequency: _Option = None,
    table: _Table = None,
    output: str | None = None,
    **x1_x2_and_so_on: Unpack[_Predictors],
) -> Any:
    """What drives a number, a yes or no, or a count?"""

def naive_bayes(
    *,
    label: _Column = None,
    positive_count: _Column = None,
    count: _Column = None,
    train: _Column = None,
    group: _Column = None,
    predictors: _Option = None,
    categorical: _Option = None,
    continuous: _Option = None,
    positive: _Option = None,
    frequency: _Option = None,
    smoothing: _Option = 1,
    folds: _Option = 5,
    seed: _Option = 0,
    term: _Option = None,
    table: _Table = None,
    output: str | None = None,
    **x1_x2_and_so_on: Unpack[_Predictors],
) -> Any:
    """Which class will this be?"""

def roc(
    *,
    score: _Column,
    label: _Column = None,
    positive_count: _Column = None,
    count: _Column = None,
    group: _Column = None,
    positive: _Option = None,
    frequency: _Option = None,
    threshold: _Option = None,
    bins: _Option = 10,
    confidence: _Option = 0.95,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Can I trust this score?"""

def bland_altman(
    *,
    a: _Column,
    b: _Column,
    group: _Column = None,
    subject: _Column = None,
    replicates: _Option = "varying",
    scale: _Option = "difference",
    limits: _Option = "constant",
    interval: _Option = "exact",
    coverage: _Option = 0.95,
    confidence: _Option = 0.95,
    span: _Option = 0.6666666666666666,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Do two ways of measuring agree?"""

def lineup(
    *,
    y: _Column,
    x: _Column = None,
    id: _Column = None,
    panel: _Column = None,
    strata: _Column = None,
    panels: _Option = 20,
    null: _Option = "permute",
    distribution: _Option = None,
    rorschach: _Option = False,
    seed: _Option = 0,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Is the pattern in this chart real?"""

def lineup_test(
    *,
    picks: _Column,
    is_target: _Column,
    group: _Column = None,
    panels: _Option = 20,
    targets: _Option = 1,
    method: _Option = "beta-binomial",
    alpha: _Option = None,
    confidence: _Option = 0.95,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Did viewers spot the real chart?"""

def two_target_lineup(
    *,
    clusters: _Option = 3,
    points: _Option = None,
    sd_trend: _Option = 0.35,
    sd_cluster: _Option = 0.25,
    mixture: _Option = 0.5,
    panels: _Option = 20,
    seed: _Option = 0,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Which stands out more, a cluster or a trend?"""

def lineup_design(
    *,
    participants: _Option = None,
    replicates: _Option = 3,
    seed: _Option = 0,
    table: _Table = None,
    output: str | None = None,
) -> Any:
    """Who should see which lineup?"""

def faceoff(
    *,
    outcome: _Column,
    participant: _Column,
    dataset: _Column = None,
    predictors: _Option = None,
    categorical: _Option = None,
    continuous: _Option = None,
    baseline: _Option = None,
    interactions: _Option = None,
    splines: _Option = None,
    spline_df: _Option = 3,
    term: _Option = None,
    confidence: _Option = 0.95,
    method: _Option = "converged",
    table: _Table = None,
    output: str | None = None,
    **x1_x2_and_so_on: Unpack[_Predictors],
) -> Any:
    """What makes viewers pick one target?"""
