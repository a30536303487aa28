"""Every function through every interface, and on shapes of data that nothing was tuned for."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

import tabpy_visstat
from benchmarks.calling import Caller, Posts, request_for, split, table_request, wants_table
from benchmarks.functions import first_workload, module
from benchmarks.servers import Server, deploy_to, stock_server, tls_settings, visstat_server
from benchmarks.timing import Ratio, figure, print_header, print_row, seconds
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.limits import MOST_MARKS
from tabpy_visstat.calls.outputs import ROWS, Output, Table
from tabpy_visstat.calls.request import read_request
from tabpy_visstat.calls.results import answer
from tabpy_visstat.functions import declaration

SIZES = (100, 10_000, 1_000_000)
SHAPE_SIZE = 100_000
MANY_GROUPS = 10_000
GROUPED_FUNCTIONS = (
    "zscore",
    "control_chart",
    "mean_ci",
    "proportion_ci",
    "km",
    "cumulative_incidence",
    "bland_altman",
)
LABELS: dict[str, Callable[[int], object]] = {
    "texts": lambda at: f"Store {at}",
    "whole numbers": lambda at: 1000 + at,
}
GROUP_SIZES = (5, 50, 1000)
TIME_OUT_SECONDS = 30
SETTLING_CALLS = 8
ROOMY = {"TABPY_MAX_REQUEST_SIZE_MB": "1000", "TABPY_EVALUATE_TIMEOUT": "300"}
Arguments = Mapping[str, Any]


def _milliseconds(work: Callable[[], object]) -> str:
    try:
        return figure(1000 * seconds(work, budget=0.15, long=0.5))
    except (RuntimeError, tabpy_visstat.InputError) as error:
        if "visstat_" not in str(error):
            raise
        return "refused"


def _in_python(function: Function, arguments: Arguments) -> Callable[[], object]:
    """From lists, or for a table from a DataFrame."""
    call, (columns, options) = getattr(tabpy_visstat, function.name), split(arguments)
    if wants_table(function, arguments):
        return partial(call, table=pd.DataFrame(columns), **{n: n for n in columns}, **options)
    return partial(call, **columns, **options)


def _posted(caller: Caller, request: Arguments, path: str = "/evaluate") -> Callable[[], bytes]:
    return Posts(caller, [request], path)


def _floor(request: Arguments, reply: bytes) -> Callable[[], object]:
    """Decoding the request and encoding the reply, which no server in Python can avoid."""
    body, result = orjson.dumps(request), orjson.loads(reply)
    return lambda: (orjson.loads(body), orjson.dumps(result))


def _command(function: Function, arguments: Arguments, scratch: Path) -> Callable[[], object]:
    columns, options = split(arguments)
    words = [f"{name}={value}" for name, value in ({n: n for n in columns} | options).items()]
    if columns:
        pd.DataFrame(columns).to_csv(scratch / "in.csv", index=False)
        words.insert(0, str(scratch / "in.csv"))
    command = [sys.executable, "-m", "tabpy_visstat", "run", function.name, *words]
    command += ["-o", str(scratch / "out.csv")]
    return partial(subprocess.run, command, check=True, capture_output=True)


def _query(function: Function, arguments: Arguments) -> Arguments:
    columns, options = split(arguments)
    if wants_table(function, arguments):
        return {"data": {"table": columns, **{name: name for name in columns}, **options}}
    return {"data": columns | options}


def interfaces(scratch: Path, names: Sequence[str]) -> None:
    """Milliseconds. The three slowest interfaces are timed on each function's first workload."""
    with (
        visstat_server(scratch / "ours", **ROOMY) as server,
        stock_server(scratch / "stock", **ROOMY) as stock,
    ):
        deploy_to(stock)
        ours, theirs = Caller(server), Caller(stock)
        columns = ["Python", "Floor", "SCRIPT", "/query", "Table", "On stock", "visstat run"]
        print_header(["Work", "Marks", *columns])
        for function in map(declaration, names):
            for at, (label, workload) in enumerate(module(function.name).WORKLOADS.items()):
                for size in SIZES:
                    if (arguments := workload(np.random.default_rng(), size)) is None:
                        continue
                    request = request_for(function, arguments)
                    script = _posted(ours, request)
                    work = [_in_python(function, arguments), _floor(request, script()), script]
                    path = f"/query/{function.endpoint}"
                    work.append(_posted(ours, _query(function, arguments), path))
                    cells = [*map(_milliseconds, work), "", "", ""]
                    if at == 0:
                        tabled = _as_table(function, arguments)
                        work = [_posted(ours, table_request(function, tabled))]
                        work += [_posted(theirs, request), _command(function, tabled, scratch)]
                        cells[-3:] = map(_milliseconds, work)
                    print_row([f"{function.name}: {label}", f"{size:,}", *cells])


def _as_table(function: Function, arguments: Arguments) -> Arguments:
    if wants_table(function, arguments):
        return arguments
    if ROWS.name != function.tables[0].name:
        # A table of panels takes each row once, where marks repeat it in every panel.
        first = arguments["panel"] == 1
        arguments = {
            name: value[first] if isinstance(value, np.ndarray) else value
            for name, value in arguments.items()
            if name != "panel"
        }
    return {**arguments, "output": function.tables[0].name}


def _with_groups(
    arguments: Arguments, size: int, groups: int, label: Callable[[int], object] = LABELS["texts"]
) -> Arguments:
    labels = pd.Series([label(at) for at in range(groups)]).to_numpy()
    return {**arguments, "group": np.random.default_rng().choice(labels, size)}


def _with_nulls(arguments: Arguments, size: int) -> Arguments:
    null = np.random.default_rng().random(size) < 0.3
    return {
        name: np.where(null, np.array(None), value) if isinstance(value, np.ndarray) else value
        for name, value in arguments.items()
    }


def _peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def shapes(scratch: Path, names: Sequence[str]) -> None:
    """Round trips in milliseconds, and the growth of memory with ten times the marks."""
    secure = tls_settings(scratch)
    with (
        visstat_server(scratch / "plain", **ROOMY) as server,
        visstat_server(scratch / "tls", **ROOMY, **secure) as tls_server,
    ):
        plain = Caller(server)
        columns = ["Plain", "20 text groups", f"{MANY_GROUPS:,} groups", "30% nulls", "gzip", "TLS"]
        print_header([f"{SHAPE_SIZE:,} marks", *columns, "Memory at 10x"])
        for function in (declaration(name) for name in names if declaration(name).columns):
            workload, random = first_workload(function.name), np.random.default_rng()
            small, large = (workload(random, size) for size in (SHAPE_SIZE, 10 * SHAPE_SIZE))
            if not (small and large):
                continue
            variants: list[Arguments | None] = [small, None, None, _with_nulls(small, SHAPE_SIZE)]
            if GROUP in function.columns and "group" not in small:
                variants[1:3] = [_with_groups(small, SHAPE_SIZE, n) for n in (20, MANY_GROUPS)]
            sent = [(plain, variant) for variant in variants]
            sent += [(Caller(server, use_gzip=True), small), (Caller(tls_server), small)]
            cells = [
                _milliseconds(_posted(caller, request_for(function, variant))) if variant else ""
                for caller, variant in sent
            ]
            less, more = _in_python(function, small), _in_python(function, large)
            print_row([function.name, *cells, f"{_peak_bytes(more) / _peak_bytes(less):.1f}x"])


@contextmanager
def _settled_server(scratch: Path) -> Iterator[Server]:
    """A worker grows until it keeps as many fits as it may. That is not the cost of one call."""
    with visstat_server(scratch, **ROOMY) as server:
        arguments = first_workload("zscore")(np.random.default_rng(), SIZES[-1])
        assert arguments is not None
        request = request_for(declaration("zscore"), _with_groups(arguments, SIZES[-1], 20))
        posts = Posts(Caller(server), [request])
        for _ in range(SETTLING_CALLS):
            posts.renew()
            posts()
        yield server


def many_groups(scratch: Path, names: Sequence[str]) -> Iterator[Ratio]:
    """The one group is a column with one label, so that both requests hold as much to read."""
    size = SIZES[-1]
    with _settled_server(scratch) as server:
        for function in (declaration(name) for name in GROUPED_FUNCTIONS if name in names):
            arguments = first_workload(function.name)(np.random.default_rng(), size)
            assert arguments is not None
            for kind, label in LABELS.items():
                pair = [_with_groups(arguments, size, n, label) for n in (MANY_GROUPS, 1)]
                ways: dict[str, list[Callable[[], object]]] = {
                    "round trip": [_posted(Caller(server), request_for(function, a)) for a in pair],
                    "Python": [_in_python(function, a) for a in pair],
                    "NumPy": [partial(getattr(tabpy_visstat, function.name), **a) for a in pair],
                }
                for way, (many, one) in ways.items():
                    work = f"{function.name}, {size:,} marks in {MANY_GROUPS:,} {kind}, {way}"
                    yield Ratio(work, "one group", seconds(many), seconds(one), 1 / 3, 1 / 1.5)


def growth(scratch: Path, names: Sequence[str]) -> Iterator[Ratio]:
    """One large call, against the mean of ten small ones on different data.

    Both then read as much input and return as many results. One small call, repeated, would find
    its input in the processor's cache and the memory of its last result ready for the next.
    """
    with _settled_server(scratch) as server:
        for function in (declaration(name) for name in names if declaration(name).columns):
            workload, random = first_workload(function.name), np.random.default_rng()
            if (large := workload(random, 10 * SHAPE_SIZE)) is None:
                continue
            small = [each for _ in range(10) if (each := workload(random, SHAPE_SIZE))]
            ways: dict[str, Callable[[Sequence[Arguments]], Callable[[], object]]] = {
                "Python": partial(_all_in_python, function),
                "round trip": partial(_all_posted, Caller(server), function),
            }
            for way, calls in ways.items():
                more, less = (seconds(calls(each), long=10) for each in ([large], small))
                work = f"{function.name}, {10 * SHAPE_SIZE:,} marks, {way}"
                yield Ratio(work, f"{SHAPE_SIZE:,} marks", more, less / 10, 1 / 13, 1 / 11)


def _all_in_python(function: Function, calls: Sequence[Arguments]) -> Callable[[], object]:
    work = [_in_python(function, arguments) for arguments in calls]
    return lambda: [call() for call in work]


def _all_posted(caller: Caller, function: Function, calls: Sequence[Arguments]) -> Posts:
    return Posts(caller, [request_for(function, arguments) for arguments in calls])


def limits(names: Sequence[str]) -> Iterator[Ratio]:
    """The most marks that a call may have, in one group and in many small ones."""
    random = np.random.default_rng()
    for function in (declaration(name) for name in names if declaration(name).outputs):
        for label, workload in module(function.name).WORKLOADS.items():
            if (arguments := workload(random, MOST_MARKS)) is None:
                continue
            shapes = {"one group": arguments}
            for size in GROUP_SIZES if GROUP.name in function.arguments else ():
                shapes[f"groups of {size:,}"] = arguments | {"group": np.arange(MOST_MARKS) // size}
            for shape, shaped in shapes.items():
                work, took = f"{function.name}: {label}, {shape}", _slowest_result(function, shaped)
                yield Ratio(work, "the time-out", took, TIME_OUT_SECONDS, 1, 2)


def _slowest_result(function: Function, arguments: Arguments) -> float:
    """Processor seconds to the first output, which has the fit, and for the slowest after it."""
    times = [time.process_time()]
    with suppress(tabpy_visstat.InputError):
        request = read_request(function, {**arguments, "output": "note"})
        analyse = cache(partial(function.analysis, request.call))
        outputs = [o for o in function.outputs.values() if request.call.given.all(*o.needs)]
        every: list[Output | Table] = [*outputs, *function.tables]
        for wanted in every:
            with suppress(tabpy_visstat.InputError):
                answer(request._replace(wanted=wanted), analyse)
            times.append(time.process_time())
    first, *others = np.diff([*times, time.process_time()])
    return first + max(others, default=0)
