"""Each way of saving one table gives the same result, or a message that says what to do."""

import csv
import gzip
import io
import random
from contextlib import suppress

import pytest

from tabpy_visstat import InputError
from tabpy_visstat.files import source
from tabpy_visstat.files.formats import delimited
from tabpy_visstat.files.reading import read_sheet
from tabpy_visstat.files.source import Source, Wanted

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
        (CLEAN[:-7], "stops in the middle of line 5"),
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
    monkeypatch.setattr(source, "MOST_MARKS", 3)
    assert "past the limit of 3 rows" in run.refusal(MEANS, CLEAN)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_sheet(Source("a.csv.gz", gzip.compress(b"x" * 2_000_000), most_bytes=10**6))


def test_any_jumble_is_refused_or_read_as_the_csv_module_reads_it(monkeypatch):
    """The file is cut into tiny pieces, so that quoted cells run from one into the next."""
    monkeypatch.setattr(delimited, "CHARACTERS_AT_ONCE", 6)
    chance, read = random.Random(1), 0
    pieces = ["1", "2", ",", ",", '"', '""', "\n", "\n", " "]
    for _ in range(600):
        body = "".join(chance.choices(pieces, k=chance.randint(1, 20))) + "\n"
        with suppress(InputError):
            sheet = read_sheet(Source("a.csv", f"x,y\n{body}".encode()), Wanted(["x", "y"]))
            reader, expected, line = csv.reader(io.StringIO(body), skipinitialspace=True), {}, 2
            for row in reader:
                if "".join(row).strip():
                    expected[line] = [cell.strip() for cell in [*row, ""][:2]]
                line = reader.line_num + 2
            rows = [[cell.strip() for cell in row.values()] for row in sheet.table.to_pylist()]
            assert dict(zip(sheet.lines.tolist(), rows, strict=True)) == expected, body
            read += 1
    assert read > 50


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("at_once", [30, 100, 10_000])
def test_a_row_is_judged_by_its_unread_cells_too(monkeypatch, ending, at_once):
    monkeypatch.setattr(delimited, "CHARACTERS_AT_ONCE", at_once)
    rows = ["a,b,c,d,x,note", *["k,l,m,n,1,"] * 9, ",,,,,kept", ",,,,,", 'k,l,m,n,2,"two', 'lines"']
    rows += ["a,b,c,d,x,note", "a,b,c,d,x,other", '"k', 'k",l,m,n,3,']
    sheet = read_sheet(Source("a.csv", ending.join(rows).encode()), Wanted(["a", "x"], False))
    assert sheet.lines.tolist() == [*range(2, 12), 13, 16, 17]
    assert sheet.table[9:].to_pydict() == {"a": ["", "k", "a", "k\nk"], "x": ["", "2", "x", "3"]}


def test_two_stray_quotes_do_not_join_the_lines_between_them(run):
    assert "double quote on line 2" in run.refusal("zscore value=x", 'n,x\n"a,1\nb,2\n"c,3\nd,5\n')


@pytest.mark.parametrize("at_once", range(20, 40))
def test_a_subtotal_is_found_wherever_the_file_is_cut(run, monkeypatch, at_once):
    monkeypatch.setattr(delimited, "CHARACTERS_AT_ONCE", at_once)
    data = "Region,x\nEast,1\nEast,2\nEast Total,3\nWest,4\nWest,5\nWest Total,9\nNorth,7\n"
    assert run.table("zscore value=x --totals drop", data)["x"].tolist() == [1, 2, 4, 5, 7]


@pytest.mark.parametrize("at_once", [6, 13, 20, 1000])
@pytest.mark.parametrize(
    "rows",
    [
        "East,1\n,2\n,3\n,4\n,5\n,6\n,7\n,8\n,9\nEast Total,45\nWest,10\n",
        "East Total,45\nEast,1\nEast,2\nEast,3\n,4\n,5\n,6\n,7\n,8\n,9\nWest,10\n",
    ],
)
def test_a_subtotal_is_found_far_from_its_group_in_a_column_that_is_not_used(
    run, monkeypatch, rows, at_once
):
    monkeypatch.setattr(delimited, "CHARACTERS_AT_ONCE", at_once)
    command, data = "mean_ci value=x output=groups", f"Region,x\n{rows}"
    assert "looks like a total" in run.refusal(command, data)
    assert run.table(f"{command} --totals drop", data)["mean"].tolist() == [5.5]


def test_subtotals_of_years_are_found_without_a_grand_total(run):
    data = "Year,x\n2023,1\n2023,2\nTotal 2023,3\n2024,4\n2024,5\nTotal 2024,9\n"
    assert "line 4 looks like a total" in run.refusal("zscore value=x", data)
    assert run.table("zscore value=x --totals drop", data)["x"].tolist() == [1, 2, 4, 5]


@pytest.mark.parametrize("values", ["10 20", "$10 $20"])
@pytest.mark.parametrize("title", ["", "Sales by region\n\n"])
def test_a_crosstab_with_one_measure_has_two_columns(run, values, title):
    east, west = values.split()
    data = f"{title}Region\t\r\nEast\t{east}\r\nWest\t{west}\r\n".encode("utf-16")
    result = run.table("zscore 'value=Column 2'", data)
    assert result["Region"].tolist() == ["East", "West"]
    assert result["reference_mean"].tolist() == [15, 15]
    assert "Region or Column 2" in run.refusal("zscore value=Sales", data)
    assert "'East' on line" in run.refusal("zscore value=Region", data)


# In the order of Tableau's language menu, and then as its data export and Excel write them.
TOTALS = (
    *("Gesamtsumme", "Grand Total", "Total general", "Total général", "Totale complessivo"),
    *("Eindtotaal", "Total geral", "Totalsumma", "ผลรวมทั้งหมด", "総計", "총합계", "总和", "總計"),
    *("%all%", "All", "合計", "합계", "Totalt", " TOTAL: "),
)
MEAN = "mean_ci value=V output=groups"


@pytest.mark.parametrize("label", TOTALS)
def test_a_total_is_left_out_in_every_language(run, label):
    rows = "a,10\nb,20\nc,30\n"
    for data in (f"G,V\n{rows}{label},60\n", f"G,V\n{label},60\n{rows}"):
        assert run.table(MEAN, data)["mean"].tolist() == [20]


@pytest.mark.parametrize(
    "rows",
    [
        "a,10 b,20 c,30 ,60",
        "a,10 b,20 c,30 All,20",
        "a,10 b,20 c,30 Total_Sales,60",
        "a,10 b,20 c,30 **Total**,60",
        "a,1 b,2 c,3 d,4 e,5 Итого,15",
        "Shell,10 BP,20 Total,50",
        "a,10 a,20 a_Total,30 b,5",
        "2023,10 2023,20 Total_2023,30 2024,5 x,1",
        "a,10 a,20 小計,30 b,5",
        "a,10 a,20 All,30 b,5 All,5 All,35",
    ],
)
def test_a_row_that_may_be_a_total_is_never_guessed(run, rows):
    data = "G,V\n" + rows.replace(" ", "\n").replace("_", " ")
    assert "looks like a total" in run.refusal(MEAN, data)
    assert run.table(f"{MEAN} --totals keep", data)["n"].tolist() == [len(rows.split())]


def test_words_that_only_resemble_totals_are_data(run):
    data = "G,V\nAll,1\nColgate Total,2\nSummer,4\nAll,9\n,3\n"
    assert run.table(MEAN, data)["n"].tolist() == [5]


MERGED = "Region,Plan,V\nEast,a,1\n,,2\n,b,3\nWest,b,10\n,,20\n,a,30\n"


@pytest.mark.parametrize(("group", "means"), [("Region", [2, 20]), ("Plan", [11, 11])])
def test_merged_cells_are_named_and_filled_on_request(run, group, means):
    message = run.refusal(f"{MEAN} group={group}", MERGED)
    assert "line 3 and looks like merged cells. Add --merged fill" in message
    assert run.table(f"{MEAN} group={group} --merged fill", MERGED)["mean"].tolist() == means
    assert len(run.table(f"{MEAN} group={group} --merged keep", MERGED)) == 3


def test_a_merged_time_is_named_too(run):
    data = "Days,Gone\n1,1\n,0\n2,1\n,1\n"
    assert "merged cells" in run.refusal("km time=Days event=Gone", data)
    assert run.table("km time=Days event=Gone --merged fill", data)["n"].tolist() == [4] * 4


def test_filling_never_invents_an_end(run):
    data = "Plan,To,From\na,5,1\n,,2\nb,7,1\n,,3\n"
    command = "km start=From end=To as_of=9 group=Plan output=curve --merged fill"
    assert "may be a merged cell or mean no value" in run.refusal(command, data)
    assert run.table(command, data.replace("b,7,1\n,,3", "b,,1\n,7,3"))["events"].sum() == 2


def test_scattered_nulls_and_unused_columns_are_not_merged_cells(run):
    assert len(run.table(f"{MEAN} group=G", "G,V\na,1\na,2\n,3\nb,4\n")) == 3
    assert len(run.table(f"{MEAN} group=G", "G,V\na,1\nb,2\na,3\n,4\n")) == 3
    assert run.table(MEAN, MERGED)["mean"].tolist() == [11]


def test_a_merged_predictor_is_named(run):
    assert "merged cells" in run.refusal("cox time=T predictors=G", "T,G\n1,a\n2,\n3,b\n4,\n")


def test_a_row_of_data_is_not_offered_as_the_header(run):
    data = "\t\nEast\t10\nWest\t30\n"
    assert "Give every column a name" in run.refusal(MEAN, data)
    assert run.table("mean_ci 'value=Column 2' output=groups", data)["mean"].tolist() == [20]


def test_a_row_whose_used_cells_are_empty_is_counted_as_left_out(run):
    assert "1 row was left out" in run.table(MEAN, "G,V\na,1\nb,\nc,3\n")["note"][0]


def read_in_pieces(monkeypatch, data):
    """The rows or the refusal, which must be the same wherever the file is cut."""
    found = []
    for at_once in (*range(16, 46, 2), 10_000):
        monkeypatch.setattr(delimited, "CHARACTERS_AT_ONCE", at_once)
        try:
            found.append(read_sheet(Source("a.csv", data), Wanted(["g", "x"], False)).table)
        except InputError as error:
            found.append(str(error))
    assert all(each == found[0] for each in found)
    return found[0] if isinstance(found[0], str) else found[0].to_pydict()


@pytest.mark.parametrize(
    ("data", "groups"),
    [
        (b"x, g, n\n" + b"1, A, u\n" * 9 + b'1, A\n1, "A", u\n', [" A"] * 10 + ["A"]),
        (b"x, g\n1, A\nx, g\n1, B\n", [" A", " B"]),
        (b"\xef\xbb\xbfx,g\n1,A\n" * 2, ["A", "A"]),
        (b"g,x,n\n" + b'5" pipe,1,"two\nlines"\n' * 3, ['5" pipe'] * 3),
    ],
    ids=["spaces", "padded header again", "byte-order mark again", "stray and open quotes"],
)
def test_rows_are_the_same_wherever_the_file_is_cut(monkeypatch, data, groups):
    assert read_in_pieces(monkeypatch, data)["g"] == groups


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"g,x\nEast,1\n" + b"West,2\n" * 20 + b"East Total,1\nWest,2\n", "line 23 looks like a"),
        (b"x, g\n1, 2023\n1, Total 2023\n2, 2024\n", "line 3 looks like a total"),
        (b"g,x,a,b,n\nA,9,u,u,\n" + b"A,9,u,u,u\n" * 9 + b"A,1,200,u,u,\n", "line 12 has 6 cells"),
        (b"g,x,a,b,n\nA,1,200,u,u,\n" + b"A,9,u,u,u\n" * 9 + b"A,9,u,u,\n", "line 2 has 6 cells"),
        (b"g,x,n\n" + b"A,125,u\n" * 5 + b"A,1", "stops in the middle of line 7"),
    ],
)
def test_refusals_are_the_same_wherever_the_file_is_cut(monkeypatch, data, message):
    assert message in read_in_pieces(monkeypatch, data)


def test_reading_ahead_does_not_report_a_later_fault_first(run, monkeypatch):
    monkeypatch.setattr(delimited, "CHARACTERS_AT_ONCE", 16)
    data = b"g,x\nA,1,2\n" + b"A,1\n" * 4 + b"K\xf6ln,1\n"
    assert "line 2 has 3 cells" in run.refusal("zscore value=x", data)


def test_a_mac_file_with_line_feeds_in_its_cells_is_still_read_in_pieces(monkeypatch):
    monkeypatch.setattr(delimited, "CHARACTERS_AT_ONCE", 20)
    monkeypatch.setattr(delimited, "MOST_CELLS_AT_ONCE", 40)
    data = b'g,x\r"A\nB",1\r' + b"A,1\r" * 50
    assert read_sheet(Source("a.csv", data)).lines.size == 51
