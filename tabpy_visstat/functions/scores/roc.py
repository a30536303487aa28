"""How well a score, from any model, ranks cases and predicts their rates."""

from dataclasses import replace

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function, always
from tabpy_visstat.calls.options import CONFIDENCE, FREQUENCY
from tabpy_visstat.calls.outputs import ROWS, Field, Output, Rows, Table, per_group, per_mark
from tabpy_visstat.functions.bayes.arguments import (
    COUNT,
    LABEL,
    LABEL_RULES,
    POSITIVE,
    POSITIVE_COUNT,
)
from tabpy_visstat.functions.scores.analysis import BINS, SCORE, THRESHOLD, Cut, Scores

GROUP_OUTPUTS: tuple[Output[Scores], ...] = (
    per_group("auc", "The chance that a positive case outscores a negative one.", lambda a: a.auc),
    per_group("auc_lower", "Its lower confidence limit.", lambda a: a.auc_limit(-1)),
    per_group("auc_upper", "Its upper confidence limit.", lambda a: a.auc_limit(1)),
    per_group(
        "best_threshold",
        "The threshold with the greatest sum of sensitivity and specificity.",
        lambda a: a.ranking.best_threshold,
    ),
    per_group(
        "brier",
        "For probabilities: the mean squared distance from the outcome. Lower is better.",
        lambda a: a.brier,
    ),
    per_group("positives", "The number of positive cases.", lambda a: a.positives, type=int),
)
CUT_OUTPUTS: tuple[Output[Scores], ...] = (
    per_mark(
        "sensitivity",
        "The share of positive cases at or above the threshold.",
        lambda a: a.of_marks.sensitivity,
    ),
    per_mark(
        "specificity", "The share of negative cases below it.", lambda a: a.of_marks.specificity
    ),
    per_mark(
        "precision",
        "Of the cases at or above it, the share that are positive.",
        lambda a: a.of_marks.precision,
    ),
)


def _groups(scores: Scores) -> Rows:
    values = {output.name: output.get(scores) for output in GROUP_OUTPUTS}
    values |= scores.at_threshold._asdict() | {"n": scores.n, "note": scores.notes.per_group()}
    return Rows(values, scores.groups.first)


GROUPS = Table(
    "groups",
    "One row for each group.",
    fields=(
        *(output.name for output in GROUP_OUTPUTS),
        *(Field(output.name, output.doc, needs=(THRESHOLD,)) for output in CUT_OUTPUTS),
        "n",
        "note",
    ),
    build=_groups,
)
CURVE = Table(
    "curve",
    "One row for each distinct score, taken as the threshold.",
    fields=(
        Field("threshold", "The score."),
        *Cut._fields,
        Field("true_positives", "The positive cases at or above it.", int),
        Field("false_positives", "The negative cases at or above it.", int),
    ),
    build=Scores.curve,
)
CALIBRATION = Table(
    "calibration",
    "The range of the scores in `bins` bins of equal width: one row for each that has cases.",
    fields=(
        Field("lowest_score", "The bin's lowest score."),
        Field("highest_score", "Its highest."),
        Field("predicted", "Its mean score, if the scores are probabilities."),
        Field("observed", "The share of its cases that are positive."),
        Field("lower", "The lower Wilson limit of that share."),
        Field("upper", "The upper limit."),
        Field("n", "The number of cases.", int),
    ),
    build=Scores.calibration,
)

FUNCTION = Function[Scores](
    name="roc",
    guide="scores",
    question="Can I trust this score?",
    keywords="ROC curve AUC calibration threshold cut-off sensitivity specificity precision Brier",
    summary="How well a score tells two classes apart, where to cut it, and whether it comes true.",
    details="""
        The score may come from any model, but should not have been fitted to these cases. Higher
        must mean more likely positive: a reversed score gets an AUC below 0.5 and a note, and is
        never turned round. With more than two classes, `positive` stands against all the others.

        A tie counts half in `auc`. Its limits are DeLong's, cut off at 0 and 1, as in R's pROC.
        `best_threshold` is Youden's: it is one of the scores, and the highest if several are as
        good. pROC gives the midpoint between that score and the one below.

        A group needs both classes and two different scores. A mark with no label is left out, but
        still gets the sensitivity, specificity and precision of its own score.
    """,
    analysis=Scores,
    columns=(
        SCORE,
        replace(LABEL, doc="The class that the case turned out to be; null if unknown."),
        POSITIVE_COUNT,
        COUNT,
        GROUP,
    ),
    options=(
        replace(POSITIVE, doc="The positive class, unless `label` is true/false or 0/1."),
        FREQUENCY,
        THRESHOLD,
        BINS,
        CONFIDENCE,
    ),
    rules=LABEL_RULES,
    own_outputs=(*GROUP_OUTPUTS, *CUT_OUTPUTS),
    default_output="auc",
    tables=(ROWS, GROUPS, CURVE, CALIBRATION),
    picture=pictures.Picture(
        (
            pictures.Roc(
                title="ROC curve of {score}",
                axis="Positives found (sensitivity)",
                score=SCORE,
                threshold=THRESHOLD,
                tooltip=("precision",),
            ),
            pictures.Scatter(
                title="Calibration of {score}",
                axis="Share that came true",
                x_axis="Predicted",
                table="calibration",
                x="predicted",
                y="observed",
                diagonal=True,
                percent=True,
                caption="For probabilities only. Dots below the diagonal promised too much.",
                tooltip=("n",),
            ),
        ),
        (
            "The AUC is {auc}, where 0.5 is chance.",
            "Its {confidence:%} limits are {auc_lower} to {auc_upper}.",
            "Sensitivity and specificity add up to most at a score of {best_threshold}.",
        ),
        "A score looks better than it is on the cases that its model learned from.",
    ),
    examples=(
        {"score": [0.1, 0.4, 0.35, 0.8, 0.6, 0.2], "label": [0, 0, 1, 1, 1, 0]},
        {
            "score": [0.1, 0.2, 0.5, 0.8],
            "positive_count": [2, 9, 14, 30],
            "count": [50, 40, 30, 35],
        },
        {
            "score": [0.9, 0.7, 0.7, 0.3, 0.2],
            "label": ["lost", "kept", "lost", "paused", "kept"],
            "positive": "lost",
            "threshold": 0.5,
            "bins": 2,
        },
    ),
    in_sight=("threshold",),
    formula={"score": "[Score]", "label": "[Churned]"},
    one_row="one case, such as a customer",
    quick=always,
)
