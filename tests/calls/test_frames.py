"""A result as a DataFrame, against the one that pandas builds from the same columns."""

import numpy as np
import pandas as pd
import pytest

from tabpy_visstat import mean_ci, zscore

VALUE = [1.0, 2.0, 3.0, 6.0]
COLUMNS = {
    "int8": np.array([1, 1, 2, 2], np.int8),
    "float32": np.array([0.5, 0.5, 2, 2], np.float32),
    "bool": [True, True, False, False],
    "text": ["a", "a", "b", "b"],
    "dates": pd.to_datetime(["2024-01-01"] * 2 + ["2024-02-01"] * 2),
    "nullable": pd.array([1, 1, None, None], "Int64"),
    "category": pd.Categorical(["a", "a", "b", "b"]),
}


@pytest.mark.parametrize("rows", [4, 0])
@pytest.mark.parametrize("kind", COLUMNS)
def test_the_rows_table_is_the_input_with_more_columns(kind, rows):
    table = pd.DataFrame({"k": COLUMNS[kind], "v": VALUE}, index=list("wxyz")).iloc[:rows]
    result = zscore(table=table, value="v")
    pd.testing.assert_frame_equal(result[["k", "v"]], table)
    pd.testing.assert_frame_equal(result, pd.DataFrame(dict(result.items())))
    # The mean is 3, and the squares about it add up to 14.
    assert result["z"].tolist() == pytest.approx((table["v"] - 3) / np.sqrt(14 / 3))


def test_a_result_can_be_changed_without_changing_the_input_or_the_next_result():
    table = pd.DataFrame({"k": [1, 1, 2, 2], "v": VALUE})
    before = table.copy()
    for call in (zscore, lambda **named: mean_ci(**named, output="groups")):
        result = call(table=table, value="v", group="k")
        expected = result.copy()
        result.iloc[0, :2] = 9
        result.insert(1, "new", 0)
        result.pop("n")
        result.index.name = result.columns.name = "changed"
        assert result.iloc[0, :3].tolist() == [9, 0, 9]
        pd.testing.assert_frame_equal(call(table=table, value="v", group="k"), expected)
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize("kind", COLUMNS)
def test_renaming_the_results_index_leaves_the_inputs_alone(kind):
    table = pd.DataFrame({"k": COLUMNS[kind], "v": VALUE}, index=list("wxyz"))
    zscore(table=table, value="v").index.name = "renamed"
    assert table.index.name is None
