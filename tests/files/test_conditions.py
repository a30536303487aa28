"""A condition on a column, in place of a true/false column."""

import pandas as pd
import pytest

from tests.support import close

DEALS = """Day,Result,Size
1/13/2025,Won,$10
1/14/2025,Lost,$12
1/15/2025,Lost,$11
1/16/2025,,$30
1/17/2025,Won,
1/18/2025,Won,$31
"""


@pytest.mark.parametrize(
    ("condition", "share"),
    [
        ('[Result] = "Won"', 3 / 5),
        ("[result]<>Won", 2 / 5),
        ("[Size] >= 12", 3 / 5),
        ("[Size] > 12.5", 2 / 5),
        ("[Day] <= #2025-01-14#", 2 / 6),
        ("[Day] < 2025-01-14", 1 / 6),
    ],
)
def test_a_condition_is_null_where_its_cell_is(run, condition, share):
    table = run.table(f"proportion_ci 'successes={condition}' output=groups", DEALS)
    assert table["proportion"].tolist() == close([share])


def test_merged_cells_are_filled_before_they_are_compared(run):
    data = "Line,Size\nOld,10\n,12\n,11\nNew,14\n,15\n,16\n"
    command = "zscore value=Size 'reference=[Line] = Old'"
    assert "--merged fill" in run.refusal(command, data)
    assert run.table(f"{command} --merged fill", data)["z"].tolist() == close([-1, 1, 0, 3, 4, 5])


def test_a_condition_serves_for_the_rows_to_score_too(run):
    run.file.with_name("new.csv").write_text("Day,Size\n2025-01-01,14\n", encoding="utf-8")
    table = run.table("zscore value=Size 'reference=[Day] < 2025-01-16' --score new.csv", DEALS)
    assert table["z"].tolist() == close([3])


@pytest.mark.parametrize(
    ("condition", "more", "message"),
    [
        ("[Result] = Win", "", "Did you mean 'Won'"),
        ("[Result] = Won", "1/19/2025,WON,$1\n", "'WON' on line 8 differs"),
        ("[Result] = Won", "1/19/2025,N/A,$1\n", "--null='N/A'"),
        ("[Result] < Won", "", "compares with a number"),
        ("[Day] < 2025", "", "compare dates with a date"),
        ("[Size] < 2025-01-01", "", "holds no dates"),
        ("[Result]", "", "counts as yes"),
    ],
)
def test_a_doubtful_condition_is_refused(run, condition, more, message):
    assert message in run.refusal(f"proportion_ci 'successes={condition}'", DEALS + more)


def test_a_column_for_text_may_keep_the_quotes_that_windows_leaves_on(run):
    data = "Result,Zip\nWon,10115\nUnknown,20095\nLost,10115\nLost,80331\n"
    command = """proportion_ci 'successes=[Result]=Won' --text "'Result'" --text "'Zip'" """
    assert run(f"{command} -o o.parquet", data).status == 0
    written = pd.read_parquet("o.parquet")
    assert written["Zip"].tolist() == ["10115", "20095", "10115", "80331"]
    assert written["proportion"].tolist() == close([1 / 4] * 4)
