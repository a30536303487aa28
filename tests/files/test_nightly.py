"""A scheduled job: scoring, its checks, and what is left after a bad night."""

import datetime
import re
import shlex
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from tabpy_visstat.files.reading import read_sheet
from tabpy_visstat.files.source import Source
from tests.examples import examples
from tests.files.conftest import example_words
from tests.files.tableau_server import tableau_server
from tests.support import ROOT

CUSTOMERS = pd.read_csv(ROOT / "workbooks" / "customers.csv")
DATA = "Id,V\na,1\nb,2\nc,3\nd,4\n"


def files_here():
    return sorted(path.name for path in Path().iterdir())


def models():
    for case in examples():
        example = case.values[0]
        takes = {"train", "reference"} & example.function.arguments.keys()
        # A copy of a series would repeat its dates.
        if takes and example.size and not {*takes, "order"} & example.columns.keys():
            yield pytest.param(example, id=case.id)


@pytest.mark.parametrize("example", [*models()])
def test_a_scored_copy_of_the_training_rows_gets_their_results(run, example):
    rows = pd.DataFrame(example.columns, dtype=object)
    rows.to_csv("old.csv", index=False)
    rows[::-1].assign(Mine="x").to_csv("new.csv", index=False)
    function, *typed = example_words(example)
    command = shlex.join([function, "old.csv", *typed, "output=rows"])
    fitted, scored = run.table(command), run.table(f"{command} --score new.csv")
    assert [*scored][: rows.shape[1] + 1] == [*rows, "Mine"]
    name = example.function.default_output
    name = f"visstat_{name}" if name in rows else name
    assert fitted[name].notna().any()
    pd.testing.assert_series_equal(scored[name], fitted[name][::-1], check_index=False)


@pytest.mark.parametrize(
    ("command", "score"),
    [
        ("cox old.csv time=Days event=Churned predictors=Plan,Age", "risk"),
        ("survival_model old.csv time=Days event=Churned predictors=Plan,Age", "median"),
        ("naive_bayes old.csv label=Churned predictors=Plan,Age", "probability"),
        ("regression old.csv outcome=Churned model=logistic predictors=Plan,Age", "prediction"),
        ("cumulative_incidence old.csv time=Age cause=Churned group=Plan", "incidence"),
    ],
)
def test_the_file_to_score_needs_only_the_predictors_in_any_format(run, command, score):
    CUSTOMERS.to_csv("old.csv", index=False)
    new = CUSTOMERS.loc[:4, ["Age", "Plan"]].rename(columns=str.upper)
    new.to_parquet("new.parquet")
    new.assign(AGE=new["AGE"] * 1.0).to_csv("new.csv", sep=";", decimal=",", index=False)
    expected = run.table(command)[score][:5].tolist()
    assert run.table(f"{command} --score new.parquet")[score].tolist() == pytest.approx(expected)
    scored = run.table(f"{command} --score new.csv", decimal=",")
    assert scored[score].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("Plan\nBasic\n", "new.csv has no column 'Age'"),
        ("Plan,Age\nbasic,30\n", "'basic' on line 2 of new.csv and 'Basic' on line"),
        ("Plan,Age\nBasic,old\n", "'old' on line 2 of new.csv is not a number"),
        ("Plan,Age\n", "in the file to score, there are no rows"),
        (
            "Plan,Age\nBasic,30\nAaa,30\n",
            "50% of the rows to score got no score, starting with line 3",
        ),
    ],
)
def test_faults_in_the_file_to_score_are_named(run, new, message):
    CUSTOMERS.to_csv("old.csv", index=False)
    Path("new.csv").write_text(new)
    command = "cox old.csv time=Days event=Churned predictors=Plan,Age --max-left-out 5%"
    assert message in run.refusal(f"{command} --score new.csv")


def test_later_points_are_scored_against_the_earlier_limits(run):
    """The moving ranges are all 2, so sigma is 2 / 1.128."""
    Path("new.csv").write_text("Day,V\n6,11\n5,30\n")
    command = "control_chart value=V order=Day --score new.csv"
    scored = run.table(command, "Day,V\n1,9\n2,11\n3,9\n4,11\n")
    assert scored["z"].tolist() == pytest.approx([0.564, 11.28], rel=1e-3)


def test_a_function_with_no_model_scores_nothing(run):
    assert "fits no model" in run.refusal("mean_ci value=V --score other.csv", DATA)


def test_as_of_may_be_today(run):
    start = datetime.date.today() - datetime.timedelta(10)
    times = run.table("km start=A end=B as_of=today output=curve", f"A,B\n{start},\n")["time"]
    assert times.max() == (datetime.date.today() - start).days


@pytest.fixture
def server(monkeypatch):
    pytest.importorskip("tableauhyperapi")
    with tableau_server(monkeypatch) as running:
        yield running


@pytest.mark.parametrize("output", ["", "-o out.hyper", "-o out.csv"])
def test_a_good_night_publishes_an_extract(run, server, output):
    checks = "--unique id --max-left-out 0%"
    assert run(f"zscore value=V {checks} {output} --publish Finance/Scores", DATA) == (0, "", "")
    extract = Source("sent.hyper", server.published["datasource", "4", "Scores"])
    assert read_sheet(extract).table["reference_mean"].to_pylist() == [2.5] * 4
    assert files_here() == ["data.csv", *output.split()[1:]]


@pytest.mark.parametrize(
    ("data", "words", "message"),
    [
        (f"{DATA}b ,5\n", "--unique Id", "--unique failed: 1 of 5 rows.*line 6 repeats line 3"),
        (f"{DATA}b,5\nb,5\n", "--unique Id,V", "line 7 repeats line 6"),
        (DATA, "--unique Key", "no column for --unique called 'Key'"),
        (f"{DATA}e,\n", "--max-left-out 5%", "5% failed: 20% .* line 6.*value is null"),
        ("Id,V,N\na,1,1\nb,2,1\nc,,98\n", "--max-left-out 50 count=N", "98% of the rows"),
        ("Id,V\n", "", "no rows of data"),
        ("", "", "empty"),
        ("Id,V\na,\nb,\n", "", "null on every row"),
        (DATA, "--publish Default/Scores", "Forbidden"),
    ],
)
def test_a_bad_night_leaves_yesterdays_results(run, server, data, words, message):
    Path("out.csv").write_text("yesterday")
    function = "km time=V" if "count" in words else "zscore value=V"
    refusal = run.refusal(f"{function} -o out.csv --publish Finance/Scores {words}", data)
    assert re.search(message, refusal), refusal
    assert server.published == {}
    assert Path("out.csv").read_text() == "yesterday"
    assert files_here() == ["data.csv", "out.csv"]


@pytest.mark.parametrize("model", ["cox", "survival_model"])
def test_a_night_with_no_events_has_no_model(run, model):
    data = CUSTOMERS.assign(Churned=0).to_csv(index=False)
    command = f"{model} time=Days event=Churned predictors=Age --max-left-out 5%"
    assert "the check for results failed" in run.refusal(command, data)


def test_a_share_at_the_limit_passes(run):
    assert run("zscore value=V --max-left-out 20%", f"{DATA}e,\n").status == 0


def test_a_read_only_file_is_not_replaced(run):
    Path("out.csv").write_text("yesterday")
    Path("out.csv").chmod(0o444)
    assert "read-only" in run.refusal("zscore value=V -o out.csv", DATA)
    assert Path("out.csv").read_text() == "yesterday"


STOPS_AFTER_A_STEP = """
import sys, time
from tabpy_visstat.cli import main
from tabpy_visstat.files import inputs, writing

step = {step}
def step_and_wait(*arguments):
    step(*arguments)
    print("done", flush=True)
    time.sleep(60)
{step} = step_and_wait
sys.exit(main(["run", "zscore", "data.csv", "value=V", "-o", "out.xlsx"]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
@pytest.mark.parametrize(("step", "files"), [("writing.write", 3), ("inputs.Inputs._numbers", 2)])
def test_a_terminated_job_leaves_yesterdays_file_and_nothing_else(run, step, files):
    Path("data.csv").write_text(DATA)
    Path("out.xlsx").write_text("yesterday")
    command = [sys.executable, "-c", STOPS_AFTER_A_STEP.format(step=step)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"done\n"
        assert len(files_here()) == files
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM
        assert b"stopped by SIGTERM" in process.stderr.read()
    assert Path("out.xlsx").read_text() == "yesterday"
    assert files_here() == ["data.csv", "out.xlsx"]


def guides_commands():
    """Those in its scripts, which need a database and a server."""
    guide = (ROOT / "docs" / "guides" / "nightly.md").read_text(encoding="utf-8")
    scripts = "\n".join(re.findall(r"```ba(?:sh|t)\n(.*?)```", guide, re.DOTALL))
    joined = re.sub(r"[\\^]\n", "", scripts).replace("%%", "%")
    return re.findall(r'visstat(?:\.exe")? run ([^>\n]*)', joined)


def test_the_guides_jobs_run(run, server, monkeypatch):
    with closing(sqlite3.connect("sales.db")) as database:
        rows = CUSTOMERS.rename(columns=lambda name: name.lower().replace(" ", "_"))
        rows.to_sql("customers", database)
    monkeypatch.setenv("VISSTAT_DATABASE_URL", "sqlite:///sales.db")
    cron, windows, totalled = guides_commands()
    assert shlex.split(cron) == shlex.split(windows)
    assert run(cron) == (0, "", "")
    sent = read_sheet(Source("sent.hyper", server.published["datasource", "4", "Churn"]))
    scores = sent.table.to_pandas()
    live = scores["cancelled"].isna()
    assert live.sum() == (CUSTOMERS["Churned"] == 0).sum()
    assert scores["survival_ahead"][live].between(0.3, 1).all()
    assert (scores["survival_ahead"][~live] == 0).all()
    assert run(totalled).status == 0
    assert pd.read_parquet("curves.parquet")["events"].sum() == CUSTOMERS["Churned"].sum()


@pytest.mark.parametrize("event", ["", ",Churned"])
@pytest.mark.parametrize("model", ["km", "cox predictors=Age", "survival_model predictors=Age"])
def test_live_customers_get_a_forecast_from_their_time_so_far(run, model, event):
    CUSTOMERS.to_csv("old.csv", index=False)
    live = CUSTOMERS.query("Churned == 0 and Days < 300")
    live[f"Age,Days{event}".split(",")].to_csv("new.csv", index=False)
    function, _, predictors = model.partition(" ")
    command = f"{function} old.csv time=Days event=Churned {predictors} ahead=90 output=rows"
    expected = run.table(command)["survival_ahead"][live.index].tolist()
    scored = run.table(f"{command} --score new.csv")["survival_ahead"].tolist()
    assert scored == pytest.approx(expected)


VALUED = "survival_model time=T event=E ahead=10 revenue=1 model=exponential"
HISTORY = "Id,T,E\nOld one,40,0\na,20,1\nb,60,1\n"


def test_the_total_at_risk_is_that_of_the_scored_rows(run):
    Path("live.csv").write_text("Id,T\nc,40\nd,5\n", encoding="utf-8")
    result = run.table(f"{VALUED} --score live.csv", HISTORY)
    # The rate is 1/60, so each loses 10 - 60 (1 - exp(-1/6)).
    assert result["revenue_at_risk"].tolist() == pytest.approx([0.7889035] * 2)
    assert result["total_revenue_at_risk"].tolist() == pytest.approx([2 * 0.7889035] * 2)


def test_the_ranked_picture_has_the_scored_rows_and_counts_those_it_lacks(run):
    Path("live.csv").write_text("Id,T\nNew one,40\nOther one,\n", encoding="utf-8")
    assert run(f"{VALUED} --score live.csv --plot ranks.svg", HISTORY).status == 0
    drawn = Path("ranks.svg").read_text(encoding="utf-8")
    assert "New one" in drawn and "left out: 1." in drawn
    assert "Old one" not in drawn and "None" not in drawn


def test_a_night_on_which_the_live_get_no_forecast_fails(run):
    command = "survival_model start=A end=B event=E as_of=100 ahead=10 --max-left-out 5%"
    seen = "A,B,E\n0,20,1\n10,70,1\n5,90,1\n60,{}\n"
    assert run(command, seen.format("100,0")).status == 0
    assert "may not be live" in run.refusal(command, seen.format("99,0"))


def test_a_predictor_that_is_coded_otherwise_in_the_file_to_score_is_refused(run):
    Path("new.csv").write_text("X\nSmoker\nNever\n", encoding="utf-8")
    command = "naive_bayes label=Y predictors=X --score new.csv"
    assert "no value of 'X'" in run.refusal(command, "Y,X\n1,S\n0,N\n1,S\n0,S\n")
