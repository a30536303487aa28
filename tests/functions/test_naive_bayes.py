import numpy as np
import pandas as pd
import pytest
from lifelines.datasets import load_lung
from scipy import special, stats
from sklearn import metrics
from sklearn.naive_bayes import CategoricalNB

from tabpy_visstat import InputError, naive_bayes
from tests.support import close, reference_file

# Kaggle's Titanic data by sex and class: 891 passengers with an outcome, and 418 without.
SEX, CLASS = ["female"] * 3 + ["male"] * 3, [1, 2, 3] * 2
SURVIVED = np.array([91, 70, 72, 45, 17, 47])
PASSENGERS = np.array([94, 76, 144, 122, 108, 347])
UNLABELLED = np.array([50, 30, 72, 57, 63, 146])
POSTERIORS = [0.887005, 0.805507, 0.596308, 0.388599, 0.251122, 0.106824]
TITANIC = {"x1": CLASS, "x2": SEX, "positive_count": SURVIVED, "count": PASSENGERS, "smoothing": 0}


def titanic_from_counts():
    cells = pd.DataFrame({"Pclass": CLASS * 3, "Sex": SEX * 3})
    cells["Survived"] = np.repeat([1, 0, np.nan], 6)
    return cells.loc[cells.index.repeat([*SURVIVED, *(PASSENGERS - SURVIVED), *UNLABELLED])]


def titanic_from_files():
    files = [reference_file("data", f"titanic_{part}.csv") for part in ("train", "test")]
    return pd.concat(map(pd.read_csv, files))


def customers(n, seed=0, classes=3):
    random = np.random.default_rng(seed)
    label = random.integers(0, classes, n)
    return {
        "label": label,
        "x1": random.normal(label, 1 + label / 2),
        "x2": random.binomial(3, (1 + label) / (classes + 1)),
        "x3": random.choice(["a", "b", "c"], n),
    }


def table(columns, output, **options):
    named = {name: name for name in columns}
    return naive_bayes(table=pd.DataFrame(columns), **named, **options, output=output)


def picked(columns, rows):
    return {name: np.asarray(values)[rows] for name, values in columns.items()}


@pytest.mark.parametrize("passengers", [titanic_from_counts, titanic_from_files])
def test_titanic_passengers(passengers):
    call = {"table": passengers(), "label": "Survived", "predictors": ["Pclass", "Sex"]}
    rows = naive_bayes(**call, smoothing=0)
    by_cell = rows.groupby(["Sex", "Pclass"]).probability.first()
    assert by_cell.tolist() == close(POSTERIORS, abs=1e-6)
    assert (rows.prediction[rows.Survived.isna()] == 1).sum() == 152
    model = naive_bayes(**call, smoothing=0, output="model").iloc[0]
    assert model[["n", "prior", "accuracy", "precision", "recall"]].tolist() == close(
        [891, 342 / 891, 701 / 891, 233 / 314, 233 / 342]
    )
    confusion = naive_bayes(**call, smoothing=0, output="confusion")
    cells = confusion[["actual", "prediction", "n"]].to_numpy().tolist()
    assert cells == [[0, 0, 468], [0, 1, 81], [1, 0, 109], [1, 1, 233]]
    assert confusion.cv_n.sum() == 891


def test_titanic_from_six_marks():
    assert naive_bayes(**TITANIC) == close(POSTERIORS, abs=1e-6)
    assert naive_bayes(**TITANIC, output="prediction") == ["true"] * 3 + ["false"] * 3
    assert naive_bayes(**TITANIC, output="correct") @ PASSENGERS == pytest.approx(701)
    women = np.log((233 / 342) / (81 / 549))
    assert naive_bayes(**TITANIC, output="contribution", term="x2")[:3] == close([women] * 3)


def test_positive_count_equals_the_labelled_rows():
    rows = titanic_from_counts()
    expanded = {"label": rows.Survived, "x1": rows.Pclass, "x2": rows.Sex, "smoothing": 0}
    for output in ("auc", "accuracy", "cv_accuracy", "precision", "n"):
        expected = naive_bayes(**expanded, output=output)[:6]
        assert naive_bayes(**TITANIC, output=output) == close(expected)


def test_mixed_predictors_with_nulls_match_e1071():
    # v <- c("age", "wt.loss", "sex", "ph.ecog"), the last two as factors;
    # predict(naiveBayes(lung[v], factor(lung$status), laplace = 1), lung[v], type = "raw")
    rows = naive_bayes(table=load_lung(), label="status", predictors="age,wt.loss,sex,ph.ecog")
    expected = [0.8623586747, 0.7629090076, 0.6777809432, 0.8414273775, 0.8310952233]
    assert rows.probability[[0, 1, 2, 13, 27]].tolist() == close(expected)


@pytest.mark.parametrize("smoothing", [0.5, 1, 3])
def test_categories_match_scikit_learn(smoothing):
    data = customers(300, classes=4)
    x = np.column_stack([data["x2"], pd.factorize(data["x3"])[0]])
    theirs = CategoricalNB(alpha=smoothing).fit(x, data["label"])
    del data["x1"]
    rows = table(data, "rows", positive=2, smoothing=smoothing)
    assert rows.probability.tolist() == close(theirs.predict_proba(x)[:, 2])
    assert rows.prediction.tolist() == theirs.predict(x).tolist()
    assert rows.prediction_probability.tolist() == close(theirs.predict_proba(x).max(1))


@pytest.mark.parametrize("n", [60, 40_000])
def test_a_continuous_predictor_is_normal_in_each_class(n):
    data = customers(n)
    label, x = data["label"], data["x1"]
    joint = [
        np.mean(label == k) * stats.norm.pdf(x, x[label == k].mean(), x[label == k].std(ddof=1))
        for k in range(3)
    ]
    actual = naive_bayes(label=label, x1=x, positive=1)
    np.testing.assert_allclose(actual, joint[1] / sum(joint), rtol=1e-9)


def test_training_and_held_out_measures_match_scikit_learn():
    data = customers(400) | {"train": np.arange(400) < 250}
    del data["x1"]  # Categories alone give tied scores.
    rows = table(data, "rows", positive=0)
    confusion = table(data, "confusion")
    for prefix, part in (("", rows[:250]), ("test_", rows[250:])):
        actual, predicted = part.label, part.prediction.astype(int)
        expected = {
            "accuracy": metrics.accuracy_score(actual, predicted),
            "precision": metrics.precision_score(actual == 0, predicted == 0),
            "recall": metrics.recall_score(actual == 0, predicted == 0),
            "auc": metrics.roc_auc_score(actual == 0, part.probability),
        }
        assert [rows[prefix + name][0] for name in expected] == close(expected.values())
        matrix = metrics.confusion_matrix(actual, predicted)
        assert confusion[prefix + "n"].tolist() == matrix.ravel().tolist()


def test_as_many_folds_as_rows_leaves_one_out():
    data = customers(20, seed=3, classes=2)
    right = [
        naive_bayes(**data, train=np.arange(20) != row, output="correct")[row] for row in range(20)
    ]
    assert naive_bayes(**data, folds=20, output="cv_accuracy")[0] == pytest.approx(np.mean(right))


@pytest.mark.parametrize("output", ["model", "confusion", "terms", "selection"])
def test_tables_from_counts_equal_those_of_shuffled_rows(output):
    random = np.random.default_rng(1)
    data, count = customers(60), random.choice([0, 1, 2, 5, 9, 40], 60)
    expanded = picked(data, random.permutation(np.repeat(np.arange(60), count)))
    pd.testing.assert_frame_equal(
        table(data | {"count": count}, output, positive=1, seed=7),
        table(expanded, output, positive=1, seed=7),
    )


@pytest.mark.parametrize("output", ["model", "confusion", "terms", "selection"])
def test_grouped_tables_equal_separate_ones(output):
    parts = [customers(80, 1), customers(50, 2, classes=2), customers(70, 3)]
    parts[1]["x2"] = parts[1]["x2"] + 0.5  # Continuous in this group only.
    parts[2]["x3"] = np.char.upper(parts[2]["x3"])
    whole = pd.concat([pd.DataFrame(part).assign(group=at) for at, part in enumerate(parts)])
    actual = table(whole, output, positive=1).drop(columns="group")
    expected = pd.concat([table(part, output, positive=1) for part in parts], ignore_index=True)
    pd.testing.assert_frame_equal(actual, expected)


def test_cross_validation_does_not_flatter_noise_in_repeated_rows():
    positives = np.random.default_rng(0).binomial(30, 0.5, 400)
    noise = {"positive_count": positives, "count": [30] * 400, "x1": [f"n{n}" for n in range(400)]}
    assert naive_bayes(**noise, output="accuracy")[0] > 0.56
    by_seed = {naive_bayes(**noise, seed=seed, output="cv_accuracy")[0] for seed in range(3)}
    assert len(by_seed) == 3
    assert all(abs(accuracy - 0.5) < 0.025 for accuracy in by_seed)


def test_huge_counts_are_not_expanded():
    huge = TITANIC | {"positive_count": SURVIVED * 1e9, "count": PASSENGERS * 1e9}
    assert naive_bayes(**huge, output="cv_accuracy")[0] == pytest.approx(701 / 891)


def test_selection_keeps_the_signal_and_ends_at_the_full_model():
    data = customers(3000, classes=2)
    steps = table(data, "selection")
    assert steps.predictor[1:].tolist() == ["x2", "x1", "x3"]
    assert steps.cv_accuracy[0] == pytest.approx(np.bincount(data["label"]).max() / 3000)
    assert steps.cv_accuracy[3] == naive_bayes(**data, output="cv_accuracy")[0]
    copy = table(data | {"x3": ["same"] * 3000}, "selection")
    assert copy.keep.tolist() == [True, True, True, False]


def test_terms_hold_the_conditional_probabilities_and_moments():
    data = {"label": [1, 1, 1, 0, 0], "x1": list("aabbb"), "x2": [1.5, 2.5, 3.5, 6, 8]}
    terms = table(data, "terms")
    assert terms.term.tolist() == ["x1=a", "x1=a", "x1=b", "x1=b", "x2", "x2"]
    assert terms["class"].tolist() == [0, 1] * 3
    assert terms.n.tolist() == [0, 2, 2, 1, 2, 3]
    assert terms.probability[:4].tolist() == close([1 / 4, 3 / 5, 3 / 4, 2 / 5])
    assert [*terms["mean"][4:], *terms.sd[4:]] == close([7, 2.5, 2**0.5, 1])


def test_two_class_contributions_add_up_to_the_log_odds():
    data = customers(100, classes=2)
    parts = [naive_bayes(**data, output="contribution", term=f"x{at}") for at in (1, 2, 3)]
    total = special.logit(np.mean(data["label"])) + np.sum(parts, 0)
    assert naive_bayes(**data, output="log_odds") == close(total)


def test_a_contribution_among_many_classes_is_the_change_in_log_odds():
    data = customers(100) | {"positive": 1}
    without = naive_bayes(**data | {"x2": None}, output="log_odds")
    change = np.subtract(naive_bayes(**data, output="log_odds"), without)
    assert naive_bayes(**data, output="contribution", term="x2") == close(change)


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-9), (0, 1e40)])
def test_units_change_nothing(shift, scale):
    data = customers(200) | {"positive": 0}
    moved = data | {"x1": data["x1"] * scale + shift}
    for output in ("probability", "cv_accuracy"):
        expected = close(naive_bayes(**data, output=output), rel=1e-4)
        assert naive_bayes(**moved, output=output) == expected


def test_far_outliers_and_many_predictors_do_not_underflow():
    x = [0.1, 0.2, 0.3, 5.1, 5.2, 5.3, 1e6, -1e6]
    many = {f"x{at}": x for at in range(1, 101)}
    assert naive_bayes(label=[0, 0, 0, 1, 1, 1, None, None], **many)[6:] == [1, 0]


def test_an_unseen_category_is_skipped_with_a_note():
    data = {"label": [1, 1, 1, 0, None], "x1": list("aabbc")}
    assert naive_bayes(**data) == close([0.84375, 0.84375, 9 / 14, 9 / 14, 0.75])
    notes = naive_bayes(**data, output="note")
    assert "No training row has this value of x1" in notes[4]


@pytest.mark.parametrize("first", [1, -4, 10**9])
def test_up_to_ten_whole_numbers_in_training_are_categories(first):
    def is_category(x, **options):
        data = {"label": [0, 1] * len(x) + [None], "x1": [*np.repeat(x, 2), first + 0.5]}
        return table(data, "terms", **options).category.notna().all()

    assert is_category(first + np.arange(10))
    assert not is_category(first + np.arange(11))
    assert not is_category(first + np.arange(10), continuous="x1")
    assert not is_category(first + np.arange(4) / 2)
    assert is_category(first + np.arange(11), categorical="x1")


@pytest.mark.parametrize("labels", [(False, True), (3, 7), (0.5, 1.5), ("kept", "lost")])
def test_predictions_are_the_labels_own_values(labels):
    label = [labels[0]] * 2 + [labels[1]] * 2
    prediction = naive_bayes(label=label, x1=list("aabb"), output="prediction")
    assert [(value, type(value)) for value in prediction] == [(v, type(v)) for v in label]


@pytest.mark.parametrize(
    ("arguments", "expected", "reason"),
    [
        ({"label": [1, 1, None, None]}, [None] * 4, "add ELSE 0"),
        ({"train": [False] * 4}, [None] * 4, "no training rows"),
        ({"label": list("ppqq"), "positive": "r"}, [None] * 4, "Check its spelling"),
        ({"x1": [0.5] * 4}, [0.5] * 4, "x1 has no spread in the training rows"),
        (
            {"label": [1, 0, 0, None], "x1": list("abba"), "x2": list("abbb"), "smoothing": 0},
            [1, 0, 0, None],
            "rule out every class",
        ),
    ],
)
def test_thin_data_is_explained(arguments, expected, reason):
    call = {"label": [1, 1, 0, 0], "x1": list("abab")} | arguments
    assert naive_bayes(**call) == close(expected)
    assert reason in naive_bayes(**call, output="note")[3]


def test_a_class_with_no_spread_takes_the_overall_one():
    data = {"label": [0, 0, 1, 1], "x1": [0.5, 0.5, 2.5, 4.5]}
    assert table(data, "terms").sd.tolist() == close([np.std(data["x1"], ddof=1), 2**0.5])
    assert "no spread in one of the classes" in naive_bayes(**data, output="note")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"label": [1, 2, 1]}, "add positive"),
        ({"x1": None}, "at least one predictor"),
        ({"x2": [1, 2, 3], "output": "contribution"}, "add term='x1'"),
        ({"term": "x9"}, "no predictor 'x9'"),
        ({"continuous": "x1"}, "x1 must be numbers"),
        ({"smoothing": -1}, "smoothing must be"),
        ({"label": None, "positive_count": [1, 3, 0], "count": [2, 2, 2]}, "above count at mark 2"),
        ({"label": None, "positive_count": [1, None, 1], "count": [2, 2, 2]}, "add ELSE 0"),
        ({"label": range(1001), "x1": range(1001)}, "past the limit of 1,000"),
        (
            {"label": np.arange(30_000) % 1000, "x1": range(30_000), "categorical": "x1"},
            "Leave out IDs",
        ),
    ],
)
def test_wrong_formulas_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        naive_bayes(**{"label": [1, 0, 1], "x1": list("aba")} | arguments)


@pytest.mark.parametrize("output", ["rows", "model"])
def test_a_table_of_many_classes_needs_no_positive(output):
    data = {"Kind": [*"abcabc"], "Colour": [*"xyzxyz"]}
    result = naive_bayes(table=data, label="Kind", x1="Colour", output=output)
    assert (result["accuracy"][0], result["auc"][0], result["prior"][0]) == (1, None, None)
    assert "Add positive" in result["note"][0]


def test_leaving_one_out_gives_the_probability_of_a_fit_without_that_row():
    random = np.random.default_rng(3)
    label = np.arange(16) % 2
    x = random.normal(label).tolist()
    refits = [naive_bayes(label=label, x1=x, train=np.arange(16) != row)[row] for row in range(16)]
    assert naive_bayes(label=label, x1=x, folds=16, output="cv_probability") == close(refits)


def test_a_mark_that_is_not_learned_from_keeps_its_probability():
    marks = {"label": [1, 1, 1, 0, 0, 0, None], "x1": [*"aabbbba"]}
    assert naive_bayes(**marks, output="cv_probability")[-1] == naive_bayes(**marks)[-1] > 0.5


def test_cv_auc_sees_through_noise_and_finds_a_real_signal():
    random = np.random.default_rng(4)
    label = random.integers(0, 2, 4000)
    noise = {"label": label, "x1": random.integers(0, 400, 4000).astype(str), "categorical": "x1"}
    assert naive_bayes(**noise, output="auc")[0] > 0.65
    assert naive_bayes(**noise, output="cv_auc")[0] == pytest.approx(0.5, abs=0.04)
    # Two unit normals that lie 1 apart have an AUC of Phi(1 / sqrt(2)) = 0.7602.
    signal = naive_bayes(label=label, x1=random.normal(label), output="cv_auc")
    assert signal[0] == pytest.approx(0.7602, abs=0.02)


def test_positives_that_are_only_0_or_1_beside_a_count_have_two_readings():
    table = {"S": [1, 0, 1, 0], "N": [30, 10, 5, 55], "C": [*"aabb"]}
    call = {"table": table, "positive_count": "S", "count": "N", "predictors": ["C"]}
    with pytest.raises(InputError, match="frequency=true"):
        naive_bayes(**call)
    priors = [
        naive_bayes(**call, frequency=each, output="model")["prior"][0] for each in (True, False)
    ]
    assert priors == pytest.approx([0.35, 0.02])


def test_a_total_of_both_classes_has_no_cv_probability():
    call = {"positive_count": [6, 20, 0], "count": [20] * 3, "x1": [*"abc"]}
    mixed, positive, negative = naive_bayes(**call, output="cv_probability")
    assert mixed is None and positive > 0.9 and negative < 0.1


def test_held_out_labels_in_another_code_give_no_test_figures():
    call = {"label": ["Won", "Lost", "Won", "W", "L"], "x1": [*"abaab"], "positive": "Won"}
    call["train"] = [True] * 3 + [False] * 2
    assert naive_bayes(**call, output="test_accuracy")[0] is None
    assert "among the training labels" in naive_bayes(**call, output="note")[0]
