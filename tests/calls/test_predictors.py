import numpy as np
import pandas as pd
import pytest

from tabpy_visstat import InputError, naive_bayes
from tabpy_visstat.calls.inputs import read_table
from tabpy_visstat.calls.predictors import predictors_named, read_predictors
from tabpy_visstat.calls.values.categories import Categories

PLAN = ["Silver", "Basic", "Gold", "Basic", None]
AGE = [30, None, 50.5, 20, 40]


def predictors(columns, categorical=None, continuous=None):
    given = {f"x{at}": column for at, column in enumerate(read_table(columns).items(), 1)}
    return read_predictors(given, categorical, continuous)


BOTH = predictors({"Age": AGE, "Plan": PLAN})


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([1, 2.5, None], None),
        (np.array([1, 2]), None),
        ([None, None], None),
        ([np.float64(1), "", pd.NA], None),
        (["2", "10"], ["10", "2"]),
        ([None, True, False], [False, True]),
        (np.array([True, False]), [False, True]),
        (pd.Categorical([2, 1]), [1, 2]),
    ],
)
def test_numbers_are_continuous_and_the_rest_are_categories(values, labels):
    read = predictors({"x": values})[0].values
    assert (read.labels if isinstance(read, Categories) else None) == labels


def test_numbers_mixed_with_text_are_refused_unless_categorical():
    with pytest.raises(InputError, match="mixes numbers with text or true/false, first at mark 3"):
        predictors({"x": [1, 2, "n/a"]})
    assert predictors({"x": [10, 2, "n/a"]}, ["x1"])[0].values.labels == [2, 10, "n/a"]


def test_predictors_are_named_by_argument_or_column():
    assert predictors_named(BOTH, ["x1, plan"]) == {0, 1}
    assert predictors_named(predictors({"x2": AGE, "a,b": AGE}), ["x2"]) == {0}
    assert predictors_named(predictors({"x2": AGE, "a,b": AGE}), ["a,b"]) == {1}
    with pytest.raises(InputError, match="Did you mean 'Plan'"):
        predictors_named(BOTH, ["Plans"])


@pytest.mark.parametrize("form", ["{}.5", "0{}", "${},000", " {}%", "{},5", "-{}e3"])
@pytest.mark.parametrize("held", [list, pd.Categorical])
def test_many_numerals_held_as_text_are_refused_until_an_option_says_what_they_are(form, held):
    texts = [form.format(number) for number in range(11)]
    with pytest.raises(InputError, match=r"add continuous='Score'.*add categorical='Score'"):
        predictors({"Score": held([*texts, "N/A", None])})
    assert len(predictors({"Score": held(texts)}, ["Score"])[0].values.labels) == 11
    assert len(predictors({"Score": held(texts[1:])})[0].values.labels) == 10


def test_continuous_reads_text_as_numbers():
    read = predictors({"Score": ["10.5", " 2", None, ""]}, continuous=["score"])[0].values
    assert read == pytest.approx([10.5, 2, np.nan, np.nan], nan_ok=True)
    with pytest.raises(InputError, match="Score must be numbers, but mark 2"):
        predictors({"Score": ["1", "1,200"]}, continuous=["x1"])
    with pytest.raises(InputError, match="both name Score"):
        predictors({"Score": ["1"]}, ["x1"], ["Score"])


def test_naive_bayes_scores_numbers_held_as_text_once_continuous_names_them():
    x1 = [f"{whole}.5" for whole in (*range(10, 16), *range(20, 26))] + ["24.0"]
    arguments = {"label": [0] * 6 + [1] * 6 + [None], "x1": x1, "output": "probability"}
    with pytest.raises(InputError, match="x1 is text that holds 13 different numbers"):
        naive_bayes(**arguments)
    assert naive_bayes(**arguments, continuous="x1")[-1] == pytest.approx(1, abs=1e-6)
