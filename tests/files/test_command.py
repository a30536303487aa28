"""The command's words, and what it prints and writes."""

import codecs
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import tabpy_visstat
from tabpy_visstat.files.formats import delimited_output
from tests.examples import examples
from tests.files.conftest import example_words

DATA = "Id,Width [mm],Site\n007,1.50,a\n008,-2,a\n009,$4,a\n"
WORKSHEET_WORDS = re.compile(r"\bmarks?\b|Detail|COUNT|SUM\b|STDEV|ATTR|Compute Using|_arg|ELSE")
ZSCORE = "zscore 'value=Width [mm]'"
VISSTAT = [sys.executable, "-m", "tabpy_visstat", "run"]


@pytest.mark.parametrize("example", examples())
def test_a_file_gives_what_python_gives(run, example):
    data = pd.DataFrame(example.columns, dtype=object).to_csv(index=False) if example.size else None
    for table in example.function.tables:
        expected = pd.DataFrame(example.table(example.columns, table.name)).select_dtypes("number")
        got = run.table(shlex.join([*example_words(example), f"output={table.name}"]), data)
        pd.testing.assert_frame_equal(got[expected.columns], expected, check_dtype=False)


@pytest.mark.parametrize("example", examples())
def test_no_message_speaks_of_a_worksheet(run, example):
    """Each column in turn is left out, empty or negative, and then there is only one row."""
    rows = pd.DataFrame(example.columns, dtype=object)
    faults = [(rows[:1], None), *((rows, name) for name in rows)]
    faults += [(rows.assign(**{name: bad}), None) for name in rows for bad in (None, -1)]
    for data, omitted in faults if example.size else ():
        typed = [word for word in example_words(example) if not word.startswith(f"{omitted}=")]
        _, out, err = run(shlex.join(typed), data.to_csv(index=False))
        assert out or err
        assert not WORKSHEET_WORDS.search(out + err), err or out


def test_input_passes_through_as_typed_and_results_keep_every_digit(run):
    result = run.table(ZSCORE, DATA, dtype={"Id": str})
    assert result["Id"].tolist() == ["007", "008", "009"]
    assert result["Width [mm]"].tolist() == ["1.50", "-2", "$4"]
    assert result["z"].tolist() == tabpy_visstat.zscore(value=[1.5, -2, 4])


def test_brackets_are_optional(run):
    data = "T,Plan,Age\n1,a,30\n2,b,50\n3,a,45\n4,b,20\n5,a,33\n"
    plain = run("cox time=T predictors=Plan,Age baseline=Plan=b output=terms", data)
    assert "Plan=a" in plain.out
    assert (
        run("cox time=[t] 'predictors=[Plan], [Age]' baseline=[Plan]=b output=terms", data) == plain
    )
    assert run("zscore 'value=[Width [mm]]]'", DATA) == run(ZSCORE, DATA)


def test_text_cannot_become_a_formula_but_numbers_stay_numbers(run):
    cells = ["=1+1", "@SUM(A1)", "-2+3", "+A1", " =1", "-inf", "-5", "-$1,000", 'a "b", c', "-"]
    data = pd.DataFrame({"=Name": cells, "V": range(10)}).to_csv(index=False, quoting=1)
    expected = [f"'{cell}" for cell in cells[:6]] + cells[6:]
    assert run.table("zscore value=V", data)["'=Name"].tolist() == expected


def test_a_file_with_decimal_commas_is_answered_in_kind(run):
    assert run("mean_ci value=V output=groups -o out.csv", "V;W\n1,5;a\n3;a") == (0, "", "")
    written = Path("out.csv").read_bytes()
    assert written.startswith(codecs.BOM_UTF8 + b"mean;")
    assert b"\n2,25;" in written


def test_a_failed_write_leaves_the_old_file(run, monkeypatch, tmp_path):
    def fill_the_disk(*arguments):
        yield b"half"
        raise OSError(28, "No space left on device")

    Path("out.csv").write_text("old")
    monkeypatch.setattr(delimited_output, "blocks", fill_the_disk)
    assert "cannot write out.csv: No space" in run.refusal(f"{ZSCORE} -o out.csv", DATA)
    assert Path("out.csv").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "out.csv"]


@pytest.mark.parametrize(
    ("words", "data", "message"),
    [
        (f"{ZSCORE} -o ./data.csv", DATA, "is also the input"),
        (f"{ZSCORE} -o none/out.csv", DATA, "there is no folder none"),
        (f"{ZSCORE} -o .", DATA, "is a folder"),
        (f"{ZSCORE} -o out.json", DATA, "End its name in .csv, .tsv, .xlsx, .parquet or .hyper"),
        (f"{ZSCORE} -o out", DATA, "which format"),
        (f"{ZSCORE} --query SELECT", DATA, "takes the place of a file"),
        (f"{ZSCORE} --plot out.bmp", DATA, ".png, .svg or .pdf"),
        (f"{ZSCORE} output=z", DATA, "rows or groups"),
        (f"{ZSCORE} grop=Site", DATA, "Did you mean 'group'"),
        (f"{ZSCORE} table=Site", DATA, "leave out table"),
        ("zscore", DATA, "value is required"),
        ("zscore value=Width [mm]", DATA, "Put quotes around"),
        ("zscore value=V", None, "name the file first"),
        ("mean_ci", None, 'visstat run mean_ci data.csv "value=Score"\n'),
        ("zscore absent.csv value=V", None, "cannot read absent.csv"),
        ("zscore book.xls value=V", None, "Save it as .xlsx"),
        ("zscor value=V", DATA, "Did you mean 'zscore'"),
        ("lineup_design participants=9", DATA, "takes no file"),
        ("lineup_design participants=9 --plot a.png", None, "no picture"),
    ],
)
def test_mistakes_get_a_message_and_leave_the_input(run, words, data, message):
    assert message in run.refusal(words, data)
    assert data is None or run.file.read_text() == data


def test_a_long_table_is_shortened_and_keeps_its_notes(run):
    rows = [f"\x1b[2Jp{at},{'' if at == 50 else at}" for at in range(100)]
    out = run("km time=V", "\n".join(["Name,V", *rows])).out
    assert "20 of 100 rows are shown" in out
    assert "Left out of the fit: time is null." in out
    assert "\x1b" not in out
    assert max(map(len, out.splitlines())) <= 80


def test_a_table_with_no_note_column_still_says_what_was_left_out(run):
    err = run("km time=V output=curve -o out.csv", "Id,V\na,1\nb,\nc,3\nd,\n").err
    assert "time is null. (2 rows, the first on line 3)" in err


def test_progress_shows_only_on_a_terminal(run, monkeypatch):
    assert run(f"{ZSCORE} -o out.csv", DATA).err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert "Writing row 3 of 3" in run(f"{ZSCORE} -o out.csv", DATA).err


def test_a_closed_pipe_is_quiet():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*VISSTAT, "zscore", "-", "value=V", "-o", "-"], **pipes) as process:
        process.stdin.write("\n".join(["V", *map(str, range(30_000))]).encode())
        process.stdin.close()
        assert process.stdout.readline().startswith(b"V,z,")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("clock", ["time=Days event=Left", "start=From end=To as_of=2025-01-01"])
def test_a_plain_job_loads_neither_pandas_nor_matplotlib(tmp_path, clock):
    data = tmp_path / "data.csv"
    data.write_text("Plan,Days,Left,From,To\nA,3,Yes,2024-01-01,2024-01-04\nB,5,No,2024-12-27,\n")
    script = (
        "import sys; from tabpy_visstat.cli import main;"
        "sys.exit(main(sys.argv[1:]) or {'matplotlib', 'pandas'} & {*sys.modules} or 0)"
    )
    words = ["run", "km", data, *clock.split(), "group=Plan", "output=curve", "-o", "-"]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("Plan,time,")


def test_nanoseconds_are_read_although_pandas_is_hidden_from_arrow(tmp_path):
    data = tmp_path / "data.parquet"
    pd.DataFrame({"Wait": pd.to_timedelta([7, 86400 * 10**9]), "x": [1, 3]}).to_parquet(data)
    words = [sys.executable, "-m", "tabpy_visstat", "run", "zscore", data, "value=x", "-o", "-"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    waits = [line.split(",")[0] for line in done.stdout.splitlines()]
    assert waits == ["Wait", "0 days 00:00:00.000000007", "1 days 00:00:00"]
