import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve

from tabpy_visstat import InputError, naive_bayes, roc
from tests.support import close

CASES = {
    "score": [0.1, 0.2, 0.2, 0.3, 0.4, 0.4, 0.4, 0.55, 0.6, 0.7, 0.7, 0.8, 0.9, 0.95],
    "label": [0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0, 1, 1, 1],
}


def table(output, columns=CASES, **options):
    return roc(table=columns, **{name: name for name in columns}, output=output, **options)


def test_the_summary_is_procs():
    row = {name: value for name, (value,) in table("groups", confidence=0.9, threshold=0.4).items()}
    # R: r <- pROC::roc(label, score, direction = "<"); ci.auc(r, conf.level = 0.9)
    limits = [row["auc_lower"], row["auc"], row["auc_upper"]]
    assert limits == close([0.584721555209, 0.795918367347, 1], 1e-10)
    # R: coords(r, 0.4, ret = c("sensitivity", "specificity", "precision"))
    assert [row["sensitivity"], row["specificity"], row["precision"]] == close([6 / 7, 3 / 7, 0.6])
    # R: coords(r, "best") is 0.575, halfway from the score below; mean((score - label)^2)
    assert [row["best_threshold"], row["brier"]] == close([0.6, 0.1825])


def test_curves_of_many_groups_are_scikit_learns():
    random = np.random.default_rng(0)
    score, group = np.round(random.beta(2, 3, 900), 2), random.integers(0, 5, 900)
    label = random.random(900) < score
    columns = {"score": score, "label": label, "group": group}
    curve, groups = table("curve", columns), table("groups", columns)
    for code in range(5):
        truth, own = label[group == code], score[group == code]
        false, true, thresholds = (
            each[:0:-1] for each in roc_curve(truth, own, drop_intermediate=False)
        )
        rows = np.array(curve["group"]) == code
        for name, expected in (
            ("threshold", thresholds),
            ("sensitivity", true),
            ("specificity", 1 - false),
        ):
            assert np.array(curve[name])[rows] == pytest.approx(expected)
        assert groups["auc"][code] == pytest.approx(roc_auc_score(truth, own))
        assert groups["brier"][code] == pytest.approx(brier_score_loss(truth, own))
        assert groups["best_threshold"][code] == thresholds[np.argmax(true - false)]


def test_each_mark_is_read_off_the_curve_at_its_own_score_even_with_no_label():
    marks = {"score": [1, 2, 3, 4, 2.5, 9], "label": [0, 1, 0, 1, None, None]}
    assert roc(**marks, output="sensitivity") == close([1, 1, 0.5, 0.5, 0.5, 0])
    assert roc(**marks, output="specificity") == close([0, 0.5, 0.5, 1, 0.5, 1])
    assert roc(**marks, output="precision") == close([0.5, 2 / 3, 0.5, 1, 0.5, None])
    assert table("curve", marks)["threshold"] == [1, 2, 3, 4]


def test_positive_counts_equal_the_rows():
    tallies = {"score": [0.2, 0.5, 0.9], "positive_count": [1, 2, 3], "count": [5, 4, 4]}
    rows = {
        "score": [0.2] * 5 + [0.5] * 4 + [0.9] * 4,
        "label": [1, 0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 0],
    }
    for output in ("groups", "curve", "calibration"):
        expected = table(output, rows)
        assert table(output, tallies) == {name: close(values) for name, values in expected.items()}


def test_calibration_bins_divide_the_range_of_the_scores():
    bins = table("calibration", bins=3)
    assert bins["n"] == [4, 5, 5]
    assert bins["lowest_score"] == [0.1, 0.4, 0.7]
    assert bins["predicted"] == close([0.8 / 4, 2.35 / 5, 4.05 / 5])
    assert bins["observed"] == close([1 / 4, 2 / 5, 4 / 5])


def test_calibration_keeps_a_segments_held_out_probabilities_together():
    segment = np.repeat([*"abc"], 200)
    label = np.arange(600) % 200 < np.repeat([30, 90, 160], 200)
    score = naive_bayes(label=label, x1=segment, output="cv_probability")
    bins = table("calibration", {"score": score, "label": label})
    assert bins["observed"] == close([0.15, 0.45, 0.8])
    assert bins["predicted"] == close(bins["observed"], 0, 0.01)


def test_a_reversed_score_is_not_turned_round():
    row = table("groups", CASES | {"score": [1 - each for each in CASES["score"]]})
    assert row["auc"] == close([1 - 0.795918367347])
    assert row["best_threshold"] == [None]
    assert "Higher scores go with negative cases" in row["note"][0]


def test_a_score_that_is_no_probability_is_ranked_but_not_calibrated():
    percents = CASES | {"score": [100 * each for each in CASES["score"]]}
    row, bins = table("groups", percents), table("calibration", percents, bins=3)
    assert row["auc"] == close([0.795918367347])
    assert row["brier"] + bins["predicted"] == [None] * 4
    assert bins["observed"] == close([1 / 4, 2 / 5, 4 / 5])
    assert "not probabilities" in row["note"][0]


def test_a_perfect_split_has_no_limits():
    row = table("groups", {"score": [1, 2, 3, 4], "label": [0, 0, 1, 1]})
    assert (row["auc"], row["auc_lower"]) == ([1], [None])


@pytest.mark.parametrize(
    "marks",
    [
        {"score": [0.3], "positive_count": [4], "count": [9]},
        {"score": [0.3, 0.6], "label": [True, True]},
        {"score": [0.3, 0.3], "label": [True, False]},
    ],
)
def test_a_partition_that_is_too_small_gives_null_and_the_remedy(marks):
    for output in ("auc", "sensitivity", "specificity", "brier", "best_threshold"):
        assert set(roc(**marks, output=output)) == {None}
    assert "Compute Using" in roc(**marks, output="note")[0]


def test_a_label_in_words_needs_positive():
    words = CASES | {"label": [["Kept", "Lost"][each] for each in CASES["label"]]}
    with pytest.raises(InputError, match="add positive"):
        roc(**words)
    assert roc(**words, positive="lost") == roc(**CASES)


def test_naive_bayes_reports_the_auc_of_its_own_probabilities():
    model = {"label": CASES["label"], "x1": CASES["score"]}
    scored = roc(score=naive_bayes(**model), label=CASES["label"])
    assert scored == close(naive_bayes(**model, output="auc"))


def test_a_group_of_huge_counts_leaves_the_next_group_alone():
    size = 20_000
    score, label = [*range(size), 1, 2, 3, 4], [0, 1] * (size // 2) + [0, 1, 0, 1]
    table = {
        "score": score,
        "label": label,
        "count": [10**12] * size + [1] * 4,
        "group": ["a"] * size + ["b"] * 4,
    }
    result = roc(table=table, **{name: name for name in table}, output="groups")
    # Of the four pairs of a positive and a negative, the positive is higher in three.
    assert result["auc"][1] == 0.75
