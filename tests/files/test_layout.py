"""Each way of saving one table gives the same result, or a message that says what to do."""

import random
from contextlib import suppress

import pytest

from tabpy_visstat import InputError
from tabpy_visstat.files import grid, text

CLEAN = "Part,Site,Width\np1,Köln,1\np2,Köln,3\np3,Oslo,10\np4,Oslo,20\n"
HEADER, ROWS = CLEAN.split("\n", 1)
MEANS = "mean_ci value=Width group=Site output=groups"
SAME = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crosstab": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": 'Width\n"Made on May 1, 2024",,\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "padding": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "header case": f"{HEADER.upper()}\n{ROWS}",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "trailing commas": f"{HEADER}\n" + ROWS.replace("\n", ",\n"),
    "short rows": f"{HEADER},Remark\n{ROWS}",
    "two files joined": CLEAN.replace("p3", f"{HEADER}\np3"),
    "line break in a cell": CLEAN.replace("p1", '"p\n1"'),
    "decomposed accent": CLEAN.replace("ö", "o\u0308", 1).replace("Oslo,20", "Oslo\xa0,20"),
    "grand total": CLEAN + "Grand Total,Total,34\n",
    "grand total on top": f"{HEADER}\nGrand Total,,34\n{ROWS}",
    "total": CLEAN + "TOTAL,,34\n",
    "footnote": CLEAN + "\nSource: the gauge\n",
}


@pytest.mark.parametrize("kind", SAME)
def test_the_same_table_saved_another_way(run, kind):
    result = run.table(MEANS, SAME[kind], decimal="," if ";" in str(SAME[kind]) else ".")
    assert result.iloc[:, 0].str.strip().tolist()[1] == "Oslo"
    assert (result["mean"].tolist(), result["n"].tolist()) == ([2, 15], [2, 2])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN.encode("cp1252"), "line 2 of data.csv is not UTF-8 text"),
        (b"PK\x03\x04\x14\x00\x00\x00", "not a text file"),
        ("", "the file is empty"),
        (HEADER, "no rows of data"),
        (CLEAN.replace("Köln,1", "Köln,1,234"), "line 2 has 4 cells"),
        (CLEAN.replace("10", "1,000"), "line 4 has 4 cells"),
        ("Site,Width,Remark\nOslo,900,\nOslo,1,200,\n", "line 3 has 4 cells"),
        (CLEAN.replace("p2", '"p2'), "quote on line 3"),
        (CLEAN.replace("p2", '"p2').replace("p4", '"p4'), "quote on line 3"),
        (CLEAN.replace("Part", "Width"), "two columns called 'Width'"),
        (CLEAN.replace("Width", "Widht"), "Did you mean 'Widht'"),
        (CLEAN.replace("p3", "Total,Köln,4\np3"), "line 4 looks like a total"),
        (CLEAN.replace("p3", "Köln Total,,4\np3") + "Grand Total,,34", "--totals drop"),
    ],
)
def test_refusals_name_the_cause(run, data, message):
    assert message in run.refusal(MEANS, data)


def test_windows_text_is_read_with_the_option_that_the_refusal_names(run):
    data = CLEAN.encode("cp1252")
    assert "--encoding cp1252" in run.refusal(MEANS, data)
    assert run.table(f"{MEANS} --encoding cp1252", data)["Site"].tolist() == ["Köln", "Oslo"]
    assert "no encoding 'windoze'" in run.refusal(f"{MEANS} --encoding windoze", data)


def test_totals_are_dropped_aloud_or_kept_on_request(run):
    assert "Line 6 is left out as a total" in run(MEANS, SAME["grand total"]).err
    data = CLEAN.replace("p1", "Total")
    assert run.table(f"{MEANS} --totals drop", data)["n"].tolist() == [1, 2]
    assert run.table(f"{MEANS} --totals keep", data)["n"].tolist() == [2, 2]


def test_a_function_refuses_with_the_files_own_line(run):
    data = 'Churn\n\nId,Days\n"a\nb",4\n\nc,-2\n'
    assert "at line 7." in run.refusal("km time=Days", data)


def test_files_past_the_limits_are_refused(run, monkeypatch):
    monkeypatch.setattr(grid, "MOST_MARKS", 3)
    assert "past the limit of 3 rows" in run.refusal(MEANS, CLEAN)
    monkeypatch.setattr(text, "MOST_BYTES", 10)
    assert "MB" in run.refusal(MEANS, CLEAN)


def test_any_jumble_is_refused_or_has_a_line_for_each_row():
    chance, read = random.Random(1), 0
    pieces = ["a", "1", ",", ",", '"', '""', "\n", "\n", " ", "\t"]
    for _ in range(600):
        body = "".join(chance.choices(pieces, k=chance.randint(1, 12))).rstrip("\n")
        with suppress(InputError):
            found = grid.read_grid(f"x,y\n{body}".rstrip("\n"), ["x"])
            assert [cells.size for cells in found.columns] == [found.lines.size] * 2, body
            read += 1
    assert read > 100
