"""Naive Bayes classification, from training to scoring, in one field."""

from dataclasses import replace

from tabpy_visstat.calls import options, pictures
from tabpy_visstat.calls.arguments import Argument, Rule
from tabpy_visstat.calls.columns import GROUP, Column
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.options import FREQUENCY
from tabpy_visstat.calls.outputs import ROWS, Field, Getter, Output, Per, Table, per_group, per_mark
from tabpy_visstat.calls.predictors import PREDICTOR_OPTIONS, PREDICTORS, TERM
from tabpy_visstat.functions.bayes.analysis import (
    MARKS_FOR_A_GROUP,
    MOST_REFITTED,
    MOST_VALIDATED_IN_GROUPS,
    Classifier,
)
from tabpy_visstat.functions.bayes.arguments import (
    COUNT,
    FOLDS,
    LABEL,
    LABEL_RULES,
    POSITIVE,
    POSITIVE_COUNT,
    SMOOTHING,
)
from tabpy_visstat.functions.bayes.inputs import (
    MOST_CLASSES,
    MOST_ESTIMATES,
    MOST_LIKELIHOODS,
    MOST_WHOLE_NUMBERS,
)
from tabpy_visstat.functions.bayes.tables import (
    CONFUSION,
    MOST_SELECTION_VALUES,
    MOST_TABLE_ROWS,
    SELECTION,
    TERMS,
)
from tabpy_visstat.functions.core.training import TRAIN

HELD_OUT = (TRAIN,)


def _require_positive(classifier: Classifier) -> None:
    classifier.labels.require_positive()


def _of_positive(
    per: Per,
    name: str,
    doc: str,
    get: Getter[Classifier],
    needs: tuple[Argument[object], ...] = (),
    unmixed: tuple[Column[object], ...] = (),
) -> Output[Classifier]:
    return Output(
        name, doc, needs=needs, unmixed=unmixed, get=get, per=per, check=_require_positive
    )


CONTRIBUTION: Output[Classifier] = Output(
    "contribution",
    "What the predictor `term` adds to the mark's `log_odds`.",
    get=lambda a: a.contribution,
    check=_require_positive,
    of_a_predictor=True,
)
OUTPUTS: tuple[Output[Classifier], ...] = (
    _of_positive(
        Per.MARK,
        "probability",
        "The posterior probability of the positive class.",
        lambda a: a.probability,
    ),
    _of_positive(
        Per.MARK,
        "cv_probability",
        "The same from the folds that leave the mark out, to check calibration by. Null for a row "
        "with both classes.",
        lambda a: a.cv_probability,
        unmixed=(POSITIVE_COUNT,),
    ),
    per_mark(
        "prediction",
        "The likeliest class, as a value of `label`; with `positive_count`, 'true' or 'false'.",
        lambda a: a.labels.named(a.posterior.best),
        type=str,
        like=LABEL,
    ),
    per_mark(
        "prediction_probability",
        "The posterior probability of the predicted class.",
        lambda a: a.posterior.probability,
    ),
    per_mark(
        "correct",
        "The share of the mark's rows predicted rightly: 1 or 0 with `label`.",
        lambda a: a.correct,
    ),
    _of_positive(
        Per.MARK,
        "log_odds",
        "The natural log of the odds of the positive class.",
        lambda a: a.log_odds,
    ),
    CONTRIBUTION,
    _of_positive(
        Per.GROUP, "prior", "The share of training rows in the positive class.", lambda a: a.prior
    ),
    per_group(
        "accuracy",
        "The share of training rows predicted rightly.",
        lambda a: a.accuracy_of(a.training),
    ),
    per_group(
        "cv_accuracy",
        "The same, with each row predicted from the other folds.",
        lambda a: a.cv_accuracy,
    ),
    _of_positive(
        Per.GROUP,
        "precision",
        "Of the training rows predicted to be positive, the share that are.",
        lambda a: a.precision_of(a.training),
    ),
    _of_positive(
        Per.GROUP,
        "recall",
        "Of the positive training rows, the share predicted to be.",
        lambda a: a.recall_of(a.training),
    ),
    _of_positive(
        Per.GROUP,
        "auc",
        "The chance that a positive training row gets a higher probability than another row.",
        lambda a: a.auc_of(a.training),
    ),
    _of_positive(
        Per.GROUP,
        "cv_auc",
        "The same, with each fold scored by a model of the others. Quote this one.",
        lambda a: a.cv_auc,
    ),
    per_group(
        "test_accuracy",
        "The accuracy on labelled rows whose `train` is false.",
        lambda a: a.accuracy_of(a.test),
        needs=HELD_OUT,
    ),
    _of_positive(
        Per.GROUP,
        "test_precision",
        "The precision on those rows.",
        lambda a: a.precision_of(a.test),
        needs=HELD_OUT,
    ),
    _of_positive(
        Per.GROUP,
        "test_recall",
        "The recall on those rows.",
        lambda a: a.recall_of(a.test),
        needs=HELD_OUT,
    ),
    _of_positive(
        Per.GROUP, "test_auc", "The AUC on those rows.", lambda a: a.auc_of(a.test), needs=HELD_OUT
    ),
)
# A lone predictor's contribution needs no `term` as an output, but a table's columns are fixed.
ROW_FIELDS = tuple(
    Field(output.name, output.doc, needs=(TERM,)) if output is CONTRIBUTION else output.name
    for output in OUTPUTS
)

FUNCTION = Function[Classifier](
    name="naive_bayes",
    guide="naive-bayes",
    question="Which class will this be?",
    keywords="classify predict probability posterior churn score",
    summary="The probability of a class for each mark, learned from the marks with a known label.",
    details=f"""
        Marks with a null `label` or a false `train` are scored only. The prior is unsmoothed. A
        category's likelihood is (rows + smoothing) / (the class's non-null rows + smoothing x
        categories). A continuous predictor is normal within each class, with an n - 1 SD; a class
        with no spread of its own takes the SD of all training rows. A null or unseen value skips
        that predictor. A predictor whose training values are at most {MOST_WHOLE_NUMBERS} distinct
        whole numbers is a category, unless `continuous` names it. A tie goes to the first class in
        sorted order.

        With `count`, the label and the predictors must be dimensions in the view. Folds are drawn
        at random within each class, from `seed` and the training rows alone: mark order and level
        of detail do not change them. The best accuracy in `selection` is a little optimistic,
        because the same folds chose the predictors. Equal rows of one class share the mean of
        their `cv_probability`. With few distinct rows that ranks them too harshly, so judge the
        ranking by `cv_auc`.

        Limits: {MOST_CLASSES:,} classes; {MOST_LIKELIHOODS:,} for marks x classes x predictors;
        {MOST_ESTIMATES:,} for categories x classes, over all groups; {MOST_TABLE_ROWS:,} rows in
        `terms` or `confusion`; and in `selection`, {MOST_SELECTION_VALUES:,} for distinct rows x
        classes x predictors. Cross-validation takes {MOST_REFITTED:,} for training marks x
        predictors x folds, if there are more than {FOLDS.default}; and with several groups,
        {MOST_VALIDATED_IN_GROUPS:,} for training marks x predictors x classes, where each group
        counts as {MARKS_FOR_A_GROUP} more marks.
    """,
    analysis=Classifier,
    columns=(
        LABEL,
        POSITIVE_COUNT,
        COUNT,
        TRAIN,
        GROUP,
    ),
    options=(
        *PREDICTOR_OPTIONS,
        POSITIVE,
        FREQUENCY,
        SMOOTHING,
        FOLDS,
        options.SEED,
        replace(
            TERM,
            doc="The predictor whose `contribution` is wanted. Required unless there is only one.",
            accepts="a predictor, as 'x1'",
        ),
    ),
    rules=(
        *LABEL_RULES,
        Rule(lambda given: PREDICTORS not in given, "pass at least one predictor, as x1."),
    ),
    own_outputs=OUTPUTS,
    default_output="probability",
    tables=(
        Table(ROWS.name, ROWS.doc, None, (*ROW_FIELDS, "n", "note")),
        Table("model", "One row for each group, with the prior and the measures of accuracy."),
        CONFUSION,
        TERMS,
        SELECTION,
    ),
    picture=pictures.Picture(
        (
            pictures.Confusion(
                title="{label}{positive_count}: actual and predicted",
                counts={
                    "test_n": "Counts are of the held-out rows.",
                    "cv_n": "Counts are cross-validated: each row is predicted from other folds.",
                    "n": "Counts are of the training rows.",
                },
            ),
        ),
        (
            "Of the held-out rows, {test_accuracy:%} are predicted rightly.",
            "In cross-validation, {cv_accuracy:%} of {n} rows are predicted rightly.",
            "The cross-validated AUC is {cv_auc}, where 0.5 is chance.",
        ),
        "Predictors that say the same thing count twice, which makes the probabilities too sure.",
        parameters=(SMOOTHING,),
    ),
    examples=(
        {
            "label": [True, False, True, False, True, False, None],
            "x1": ["Basic", "Basic", "Basic", "Basic", "Gold", "Gold", "Gold"],
            "x2": ["Web", "Web", "Shop", "Shop", "Web", "Shop", "Web"],
            "count": [30, 20, 12, 28, 6, 44, 0],
        },
        {
            "label": ["lost", "kept", "paused", "kept", "lost", "kept", "paused", "lost", "kept"],
            "x1": [2.5, 30.0, 14.5, 22.0, 6.0, None, 11.0, 4.5, 9.0],
            "x2": [1, 3, 2, 3, 1, 2, 2, 2, 1],
            "train": [True, True, True, True, True, True, True, False, False],
            "positive": "lost",
            "term": "x1",
        },
        {"label": [1, 1, 1, 0, None], "x1": ["a", "a", "b", "b", "c"]},
        {
            "positive_count": [30, 12, 6, 0],
            "count": [50, 40, 25, 44],
            "x1": ["Basic", "Basic", "Gold", "Gold"],
            "x2": [True, False, True, False],
            "smoothing": 0,
            "term": "x2",
        },
    ),
    formula={"label": "[Churned]", "x1": "[Plan]", "x2": "[Channel]"},
    one_row="one case, such as a customer",
)
