"""Formulas to sweep: each declaration's typical one, and the other ways to pass its data."""

from typing import NamedTuple

from tabpy_visstat.functions import catalogue, declaration
from tabpy_visstat.tableau.formula import typed_arguments


class Case(NamedTuple):
    name: str
    words: str
    """As typed after `visstat formula`, with | between the arguments."""
    data: dict = {}  # noqa: RUF012
    """The values that a field takes, where those of its kind will not do."""
    table: dict = {}  # noqa: RUF012
    """The arguments that differ in the table form."""

    marks_as: str = ""
    """Where each mark is a unit made of its rows: the argument that names units in a table."""

    @property
    def function(self):
        return declaration(self.name)

    @property
    def typed(self):
        return typed_arguments(self.words.split("|"))


REASONS = ["Moved", "moved ", "Price", "Service", None, ""]
REGISTER = ["Dead", "Alive", "[Not Available]", "N/A ", None]
SUMMARY = "value=[V]|sd=[V]|count=[V]"
DATES = "start=[From]|end=[To]|as_of=2025-06-30"
UP_TO_AS_OF = {"To": ["2025-03-01", "2025-06-30", "2025-06-30", None]}
FREQUENCY = {"N": [1, 2, 5]}
SUMS = {"data": {"K": [0, 1, 2, 2, None], "N": [2, 3, 5]}}
DAYS = {"D": [f"{year}-0{month}-15" for year in (2023, 2024) for month in range(1, 6)] + [None]}
SERIES = "value=[V]|order=[D]"
SUMMED_SERIES = "value=SUM([K])|count=SUM([N])|order=[D]|output=z"

OTHERS = [
    Case("zscore", f"{SUMMARY}|reference=[Set]|group=[G]"),
    Case("zscore", f"{SUMMARY}|output=percentile"),
    Case("zscore", "value=[V]|group=[G],[H]", table={"group": ["G", "H"]}),
    Case("zscore", f"{SERIES}|window=3"),
    Case("zscore", f"{SERIES}|window=3|ties=sum", DAYS),
    Case("zscore", f"{SERIES}|window=3|ties=mean|group=[G]", DAYS),
    Case("zscore", f"{SUMMARY}|order=[D]|window=3|ties=sum", DAYS),
    Case("control_chart", f"{SERIES}|output=z"),
    Case("control_chart", f"{SERIES}|ties=sum|group=[G]|output=z", DAYS),
    Case("control_chart", f"{SERIES}|ties=mean|reference=[Early]|output=z", DAYS),
    Case("control_chart", f"{SERIES}|chart=mean|output=z", DAYS),
    Case("control_chart", "value=[E]|order=[D]|chart=proportion|laney=true|output=z", DAYS),
    Case("control_chart", "value=[K]|order=[D]|chart=rate|output=z", DAYS | {"K": [0, 1, 4, None]}),
    *(
        Case(
            "control_chart",
            f"{SUMMED_SERIES}|chart={chart}",
            DAYS | SUMS["data"],
            {"value": "K", "count": "N"},
        )
        for chart in ("proportion", "rate")
    ),
    Case("mean_ci", f"{SUMMARY}|pool=true|output=upper"),
    Case("mean_ci", f"{SUMMARY}|group=[G]|output=upper"),
    Case("mean_ci", "value=[V]|output=upper"),
    Case(
        "mean_ci",
        "value=[V]|sd=[V]|count=COUNTD([G])|pool=true|output=upper",
        {"G": range(10**6)} | {"V": [1.5, 2.0, 4.0, 7.0, None]},
        {"sd": None, "count": None},
    ),
    Case(
        "mean_ci",
        "value=[V]|sd=AVG([S])|count=SUM([N])|pool=true|output=upper",
        {"S": [1.0, 2.5], "N": [2, 5]},
        {"sd": "S", "count": "N"},
    ),
    Case("proportion_ci", "successes=[E]|group=[G]|output=upper"),
    Case(
        "proportion_ci",
        "successes=SUM([K])|count=SUM([N])|pool=true|output=upper",
        **SUMS,
        table={"successes": "K", "count": "N"},
    ),
    Case(
        "proportion_difference",
        "successes=SUM([K])|count=SUM([N])|condition=[C]|group=[G]|target_lift=0.1|output=p",
        **SUMS,
        table={"successes": "K", "count": "N"},
    ),
    Case(
        "proportion_ci",
        "successes=[E]|count=SUM([N])|frequency=true|pool=true|output=upper",
        FREQUENCY | {"E": [0, 1, 1, None]},
        {"count": "N"},
    ),
    Case(
        "proportion_ci",
        "successes=SUM([E])|count=COUNT([E])|pool=true|output=upper",
        {"E": [0, 1, 1, None]},
        {"successes": "E", "count": None},
    ),
    Case("rate_posterior", "successes=[E]", marks_as="condition"),
    Case(
        "rate_posterior",
        "successes=SUM([K])|count=SUM([N])|prior=jeffreys",
        **SUMS,
        table={"successes": "K", "count": "N"},
        marks_as="condition",
    ),
    Case("rate_posterior", "successes=[E]|condition=[C]|prior=empirical", {"C": range(6)}),
    Case(
        "rate_posterior",
        "successes=SUM([K])|count=SUM([N])|condition=[C]|group=[G]|threshold=0.5",
        **SUMS,
        table={"successes": "K", "count": "N"},
    ),
    Case("km", "time=[T]|group=[G]|output=median"),
    Case("km", "time=[T]|event=[S]|event_value=Dead|blank=unknown", {"S": REGISTER}),
    Case("km", "time=[T]|event=[S]|event_value=Dead|blank=censored", {"S": REGISTER}),
    Case("km", "time=[T]|event=[S]|event_value=Missing", {"S": ["Missing", "Found"]}),
    Case("km", f"{DATES}|at=90"),
    Case("km", f"{DATES}|event=[E]|at=90"),
    Case("km", "time=[T]|event=[E]|count=SUM([N])", FREQUENCY, {"count": "N"}),
    Case("km", "time=[T]|event_count=[K]|count=SUM([N])", **SUMS, table={"count": "N"}),
    Case("km", "time=[T]|event=[S]|event_value=2", {"S": [0, 1, 2, 2]}),
    Case("km", "time=[T]|event=[S]|event_value=Dead", {"S": ["Dead", "dead", "Alive", None]}),
    Case("km", "time=[T]|event=[S]|event_value=Moved|blank=censored", {"S": REASONS}),
    Case("km", "time=[T]|event=[S]|event_value=Moved|blank=unknown", {"S": REASONS}),
    Case("km", "time=MIN([T])|event=[E]", {"T": [1, 2, 3, 5, 8]}, {"time": "T"}),
    Case("km", "time=[T]|event=[E]|weight=[W]|output=se"),
    Case("km", "time=[T]|event=[E]|subject=[G]|output=se"),
    Case("km", "time=[T]|event=[E]|ahead=1|revenue=[W]|output=lifetime_value"),
    Case("km", f"{DATES}|event=[E]|ahead=30|output=remaining", UP_TO_AS_OF),
    Case("logrank", "time=[T]|event=[E]|group=[G]|output=pair_adjusted_p"),
    Case("cumulative_incidence", "time=[T]|cause=[S]|event_value=1", {"S": [0, 1, 2, None]}),
    Case("cumulative_incidence", "time=[T]|cause=[S]|event_value=Moved", {"S": REASONS}),
    Case(
        "cumulative_incidence",
        "time=[T]|cause=[S]|event_value=1|group=[G]|output=p",
        {"S": [0, 1, 2]},
    ),
    Case(
        "survival_model",
        "time_low=[Low]|time_high=[High]|at=4",
        {"Low": [None, 1, 3, 6], "High": [1, 2, 4, None]},
    ),
    Case("regression", "outcome=[V]|x1=[G]|x2=[X]|splines=x2|spline_df=2|train=[Set]|term=x1"),
    Case(
        "regression", "outcome=[V]|x1=[G]|subject=[H]|weight=[W]|term=x1|output=se", {"H": range(5)}
    ),
    Case("regression", "outcome=[E]|x1=[G]|model=logistic|term=x1|output=p"),
    Case(
        "regression",
        "outcome=SUM([K])|count=SUM([N])|x1=[G]|model=logistic|term=x1|output=p",
        {"K": [0, 1, 2] * 13 + [None], "N": [3]},
        {"outcome": "K", "count": "N"},
    ),
    Case("regression", "outcome=[K]|exposure=[T]|x1=[G]|model=poisson|term=x1|output=p"),
    Case(
        "regression",
        "outcome=SUM([K])|count=COUNT([K])|x1=[G]|model=poisson|term=x1|output=p",
        table={"outcome": "K", "count": None},
    ),
    Case("survival_model", "time=[T]|event=[E]|weight=[W]|at=4|output=lower"),
    Case("survival_model", "time=[T]|event=[E]|subject=[G]|at=4|model=exponential|output=lower"),
    Case("survival_model", "time=[T]|event=[E]|ahead=12|revenue=[R]|output=lifetime_value"),
    Case(
        "survival_model",
        "time=[T]|event=[E]|ahead=12|revenue=50|output=total_revenue_at_risk",
        {"T": [1, 2, 3, 5, 8], "E": [True, False] * 9 + [None]},
    ),
    Case("survival_model", "time=[T]|event=[E]|x1=[G]|output=fit_gap"),
    Case(
        "survival_model",
        "time_low=[Low]|time_high=[High]|ahead=4|output=remaining",
        {"Low": [None, 1, 3, 6], "High": [1, 2, 4, None]},
    ),
    Case("naive_bayes", "positive_count=[E]|x1=[G]", table={"positive_count": None, "label": "E"}),
    Case("roc", "score=[X]|label=[S]|positive=Price|group=[G]|threshold=3", {"S": REASONS}),
    Case("roc", "score=[X]|label=[E]|count=SUM([N])|output=auc_lower", FREQUENCY, {"count": "N"}),
    Case(
        "roc",
        "score=[X]|positive_count=[E]|output=sensitivity",
        {"X": [0.1, 0.25, 0.5, 0.9, None]},
        {"positive_count": None, "label": "E"},
    ),
    Case(
        "roc",
        "score=[X]|positive_count=SUM([K])|count=SUM([N])|output=auc_lower",
        **SUMS,
        table={"positive_count": "K", "count": "N"},
    ),
    Case("bland_altman", "a=[A]|b=[B]|subject=[G]|output=bias"),
]
# The table form refuses these, so no layout may give a number where it does.
UNREADABLE = [
    Case("zscore", f"{SERIES}|window=3", DAYS),
    Case("control_chart", SERIES, DAYS),
    Case("km", "time=[T]|event=[S]|event_value=Moved", {"S": REASONS}),
    Case(
        "km",
        'time=[T]|event=[S] = "Moved"',
        {"S": REASONS},
        {"event": "S", "event_value": "Moved"},
    ),
    Case("km", "time=[T]|event=[S]", {"S": [0, 0, 1, 2]}),
    Case("km", "time=[T]|event=[S]", {"S": [0, 1, 0.5]}),
    Case("km", "time=[T]|event=[S]", {"S": [1, None]}),
    Case("proportion_ci", "successes=[S]|pool=true|output=upper", {"S": [1, None]}),
    Case("proportion_ci", "successes=[S]|pool=true|output=upper", {"S": ["Won", "Lost"]}),
    Case("km", "time=[T]|event=[S]|event_value=Dead", {"S": REGISTER[:4]}),
]


def typical(function):
    words = "|".join(f"{name}={text}" for name, text in function.formula.items())
    return Case(function.name, words)


CASES = [*(typical(function) for function in catalogue() if function.outputs), *OTHERS]
