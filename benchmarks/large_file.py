"""`visstat run` on a 200 MB CSV file, against pyarrow reading it and writing the same result."""

import compileall
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.feather

import tabpy_visstat
from benchmarks.timing import Ratio

ROWS = 3_000_000
RUNS = 5
REQUIRED, AIM = 1 / 1.5, 1 / 1.1
WORK = {
    "zscore, every row": "zscore value=Spend",
    "zscore by group, every row": "zscore value=Spend group=Region",
    "km by group, every row": "km time=Days event=Churned group=Plan",
    "km by group, the curves": "km time=Days event=Churned group=Plan output=curve",
    "mean_ci by group, the groups": "mean_ci value=Spend group=Region output=groups",
}
# It computes nothing: it is handed the result columns.
PYARROW = """
import sys, pyarrow.csv, pyarrow.feather
table, results = pyarrow.csv.read_csv(sys.argv[1]), pyarrow.feather.read_table(sys.argv[2])
if results.num_rows == table.num_rows:
    names = table.column_names + results.column_names
    results = pyarrow.table(table.columns + results.columns, names)
pyarrow.csv.write_csv(results, sys.argv[3])
"""
# A child's peak memory starts at its parent's, so a small process starts the command.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak_bytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak_bytes)
"""


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_bytes: float


def speed(scratch: Path) -> Iterator[Ratio]:
    for work, (ours, theirs) in _costs(scratch).items():
        yield Ratio(work, "pyarrow", ours.seconds, theirs.seconds, REQUIRED, AIM)
        times = ours.processor_seconds, theirs.processor_seconds
        yield Ratio(f"{work}: processor time", "pyarrow", *times, REQUIRED, AIM)


def memory(scratch: Path) -> Iterator[Ratio]:
    for work, (ours, theirs) in _costs(scratch).items():
        yield Ratio(work, "pyarrow", ours.peak_bytes, theirs.peak_bytes, REQUIRED, AIM)


@cache
def _costs(scratch: Path) -> dict[str, tuple[Cost, Cost]]:
    source, out, results = (scratch / name for name in ("in.csv", "out.csv", "results.arrow"))
    # As pip does at installation, and has done for pyarrow.
    compileall.compile_dir(Path(tabpy_visstat.__file__).parent, quiet=1)
    customers = _customers()
    pyarrow.csv.write_csv(customers, source, pyarrow.csv.WriteOptions(quoting_style="none"))
    costs = {}
    for work, words in WORK.items():
        function, *arguments = words.split()
        ours = ["-m", "tabpy_visstat", "run", function, f"{source}", *arguments, "-o", f"{out}"]
        _cost(ours)
        written = pyarrow.csv.read_csv(out)
        if written.num_rows == ROWS:
            written = written.drop_columns(customers.column_names)
        pyarrow.feather.write_feather(written, results, "uncompressed")
        # In turns, so that a busy spell slows both.
        runs = [(_cost(ours), _cost(["-c", PYARROW, source, results, out])) for _ in range(RUNS)]
        ours_median, their_median = np.median(runs, axis=0)
        costs[work] = Cost(*ours_median), Cost(*their_median)
    return costs


def _cost(words: Sequence[str | Path]) -> Cost:
    printed = subprocess.check_output([sys.executable, "-c", METER, sys.executable, *words])
    return Cost(*map(float, printed.split()))


def _customers() -> pa.Table:
    random = np.random.default_rng(1)

    def one_of(*labels: str) -> pa.Array:
        return pa.array(labels).take(random.integers(len(labels), size=ROWS))

    numbers = pc.utf8_lpad(pa.array(np.arange(ROWS)).cast(pa.string()), 9, "0")
    columns = {
        "Customer": pc.binary_join_element_wise("C", numbers, "-"),
        "Region": one_of("North America", "Latin America", "Western Europe", "Asia Pacific"),
        "Plan": one_of("Basic", "Standard", "Premium"),
        "Signed Up": np.datetime64("2020-01-01") + random.integers(1500, size=ROWS),
        "Days": random.integers(1, 1500, ROWS),
        "Churned": random.integers(2, size=ROWS),
        "Spend": random.lognormal(5, 1, ROWS).round(2),
        "Usage": random.normal(size=ROWS).round(6),
    }
    return pa.table(columns)
