"""Which of two competing targets viewers pick: a logistic model with crossed random effects."""

from typing import Any

import numpy as np

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import CATEGORY, FLAG, Column
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import choice
from tabpy_visstat.calls.outputs import ROWS, Table, per_group, per_mark
from tabpy_visstat.calls.values.flags import refuse_missing_else
from tabpy_visstat.functions.regression.design import Design
from tabpy_visstat.functions.regression.drivers import clearest_effects
from tabpy_visstat.functions.regression.model import (
    MODEL_OPTIONS,
    MODEL_RULES,
    UNSCORED,
    WALD_OUTPUTS,
    TermModel,
    TermOutput,
    coef_output,
    ratio_outputs,
    terms_table,
)
from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.mixed.laplace_search import LARGEST_SD
from tabpy_visstat.stats.mixed.logistic import MixedLogistic, work
from tabpy_visstat.stats.regression.wald import Coefficients

MOST_LEVELS_OF_BOTH = 2_000
MOST_WORK = 80_000_000

OUTCOME = Column("outcome", "Whether the trial went to the first target.", FLAG, required=True)
PARTICIPANT = Column("participant", "Who judged the trial.", CATEGORY, required=True)
DATASET = Column("dataset", "The data set shown. Leave it out if there is only one.", CATEGORY)
METHOD = choice(
    "method", "Whether to reach the maximum, or stop where R's glmer does.", "converged", "glmer"
)
FACTORS = (PARTICIPANT, DATASET)


class Faceoff(TermModel):
    for_any_term = ("fit", "coefficients", "factor_p")

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        outcome = call[OUTCOME]
        others = self.nulls(*FACTORS)
        complete = ~np.logical_or.reduce([*others.values()])
        refuse_missing_else("outcome", outcome, complete)
        self.null = {"outcome": np.isnan(outcome)} | others
        complete &= ~np.isnan(outcome)
        self.trials = np.flatnonzero(complete)
        self.n = np.array([self.trials.size])
        self.outcome, self.as_glmer = outcome[self.trials], call[METHOD] == "glmer"
        self.varies = 0 < self.outcome.sum() < self.outcome.size
        self.factors = call.grouped_by(PARTICIPANT), call.grouped_by(DATASET)
        self.design = Design(call, complete, intercept=True)
        self._refuse_too_large()

    def _refuse_too_large(self) -> None:
        few, many = sorted(factor.size for factor in self.factors)
        if few > MOST_LEVELS_OF_BOTH:
            raise InputError(
                f"participant and dataset both have more than {MOST_LEVELS_OF_BOTH:,} values, and "
                "only one of them may. Check that dataset is not the trial's ID, or leave it out."
            )
        if work(self.trials.size, many, few, self.design.width, self.as_glmer) > MOST_WORK:
            raise InputError(
                f"{self.trials.size:,} trials with {self.design.width} terms, and {many:,} by "
                f"{few:,} participants and data sets, are past the limit of one fit.",
                remedy="Use method='converged', which is faster."
                if self.as_glmer
                else "Use fewer predictors or categories, or a sample of the participants.",
            )

    @cached_property
    def fit(self) -> MixedLogistic | None:
        if not self.varies or self.design.lacks_baseline[0]:
            return None
        participant, dataset = (factor.take(self.trials) for factor in self.factors)
        matrix = self.design.matrix(self.trials)
        return MixedLogistic(matrix, self.outcome, (participant, dataset), self.as_glmer)

    @cached_property
    def coefficients(self) -> Coefficients:
        return self.fit.coefficients() if self.fit else Coefficients.null(1, self.design.width)

    @cached_property
    def probability(self) -> Floats:
        if self.fit is None:
            return np.full(self.call.size, np.nan)
        fitted = self.fit.probability(self.design.matrix(), self.factors)
        return np.where(self.design.known, fitted, np.nan)

    def variance(self, factor: int) -> Floats:
        return np.array([self.fit.variance[factor] if self.fit else np.nan])

    @property
    def log_likelihood(self) -> Floats:
        return np.array([self.fit.log_likelihood if self.fit else np.nan])

    @property
    def aic(self) -> Floats:
        return 2 * (self.fit.df if self.fit else 0) - 2 * self.log_likelihood

    def explain_fit(self, notes: Notes) -> None:
        notes.null_inputs(self.null)
        fit = self.fit
        fitted = np.array([bool(fit and fit.converged)])
        self.explain_terms(notes, fitted, "some trials are predicted perfectly.", self.ratios)
        if fit is None:
            if not self.varies:
                notes.groups(0, "The model needs complete trials with each of the two outcomes.")
        elif fit.separated.all():
            notes.groups(0, "The predictors tell the outcome perfectly, so nothing is finite.")
        elif not fit.converged:
            notes.groups(
                0,
                "The fit did not settle: the predictors, participants or data sets tell the "
                "outcome almost perfectly. It needs more trials for each, or fewer predictors.",
            )
        else:
            for factor, free in zip(FACTORS, fit.free, strict=True):
                notes.groups(
                    np.array([factor in self.call and not free]),
                    f"The model has no {factor.name} effect: that needs two or more values, with "
                    "repeated trials, and participant and dataset must group the trials "
                    "differently.",
                )

    def explain_scores(self, notes: Notes) -> None:
        if self.fit and self.fit.converged:
            notes.marks(np.isnan(self.probability), UNSCORED)


TERM_OUTPUTS: tuple[TermOutput[Faceoff], ...] = (
    coef_output("The term's effect on the log odds."),
    *ratio_outputs("odds_ratio", "What the term multiplies the odds by.", Faceoff.own_ratios),
    *WALD_OUTPUTS,
)

# Synthetic: six participants each judge six data sets, half of them in colour.
_TRIALS: dict[str, Any] = {
    "outcome": [int(digit) for digit in "111110110100100010111011000000110101"],
    "participant": [name for name in "ABCDEF" for _ in range(6)],
    "dataset": [1, 2, 3, 4, 5, 6] * 6,
    "x1": (["color", "plain"] * 3 + ["plain", "color"] * 3) * 3,
}

FUNCTION = Function[Faceoff](
    name="faceoff",
    guide="lineups",
    question="What makes viewers pick one target?",
    keywords="perception study mixed model odds ratio",
    summary="What makes viewers pick one of two competing targets: a logistic mixed model.",
    details=f"""
        The log odds of `outcome` are the predictors' terms plus a normal effect for the
        `participant` and one for the `dataset`. The fit maximises the Laplace approximation, and
        matches lme4's glmer(outcome ~ x1 + (1 | participant) + (1 | dataset), family = binomial).
        Limits and p-values are Wald's. For the model of VanderPlas and Hofmann (2017), keep the
        trials in which a target was picked, and let `outcome` be whether the cluster target was.

        The default method finds the best fit. In large studies glmer stops just short of it, by a
        few hundredths of a standard error, unless it is given tolPwrss = 1e-13. To reproduce
        published glmer fits, use `method='glmer'`, which stops there too, and is slower.

        `probability` includes the most likely effects of the mark's participant and data set, or
        none where they are new or null. A mark with a null `outcome` is scored but not fitted. If a
        category always has the same outcome, its term is null and the other trials give the rest.
        A fit that needs a variance above {LARGEST_SD**2:g} is null.

        Size limits: only one of `participant` and `dataset` may have over {MOST_LEVELS_OF_BOTH:,}
        values. A fit that would take too long is refused at once: with 15 terms and 50 data sets,
        that is one of more than about 2,000,000 trials.
    """,
    analysis=Faceoff,
    columns=(OUTCOME, PARTICIPANT, DATASET),
    options=(*MODEL_OPTIONS, METHOD),
    rules=MODEL_RULES,
    own_outputs=(
        per_mark(
            "probability", "The fitted chance that `outcome` is true.", lambda a: a.probability
        ),
        *TERM_OUTPUTS,
        per_group(
            "participant_variance",
            "The variance of the participants' effects on the log odds.",
            lambda a: a.variance(0),
        ),
        per_group(
            "dataset_variance",
            "The variance of the data sets' effects on the log odds.",
            lambda a: a.variance(1),
            needs=(DATASET,),
        ),
        per_group(
            "log_likelihood",
            "The Laplace approximation of the log-likelihood.",
            lambda a: a.log_likelihood,
        ),
        per_group(
            "aic", "Akaike's criterion; the lower of two models fits better.", lambda a: a.aic
        ),
    ),
    default_output="probability",
    tables=(
        ROWS,
        terms_table(TERM_OUTPUTS, keys=()),
        Table(
            "model",
            "One row, with the outputs that describe the whole fit.",
            (),
            ("participant_variance", "dataset_variance", "log_likelihood", "aic", "n", "note"),
        ),
    ),
    picture=pictures.Picture(
        (
            pictures.Forest(
                title="Odds ratios", axis="Odds ratio (1 is no effect)", estimate="odds_ratio"
            ),
        ),
        (
            clearest_effects,
            "The model is fitted to {n} trials. The variance between participants is "
            "{participant_variance}, in log odds.",
        ),
        "Each ratio is for one participant and data set, and is further from 1 than a pooled one.",
    ),
    examples=(
        _TRIALS | {"baseline": "x1=plain", "term": "x1=color", "output": "odds_ratio"},
        {name: _TRIALS[name] for name in ("outcome", "participant")} | {"x1": _TRIALS["dataset"]},
    ),
    formula={
        "outcome": "[Chose Cluster]",
        "participant": "[Participant]",
        "dataset": "[Dataset]",
        "x1": "[Design]",
        "baseline": "x1=plain",
        "term": "x1=color",
        "output": "odds_ratio",
    },
    one_row="one participant's judgement of one lineup",
)
