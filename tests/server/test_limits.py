"""Input past a limit gets a clear refusal, and costs the server little memory."""

import gzip
import sys
from contextlib import closing

import psutil
import pytest

from benchmarks.servers import visstat_server
from tabpy_visstat.calls.limits import MOST_MARKS
from tests.wire import evaluate, eventually, send

ZSCORE = "return tabpy.query('visstat_zscore', value=_arg1)['response']"
MEGABYTE = 1 << 20


def column_of(values):
    return b'{"data": {"value": [' + values + b"0]}}"


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """Default limits, in processes that may each take only 600 MB more than at the start."""
    with visstat_server(tmp_path_factory.mktemp("capped"), "--workers", "1") as server:
        if sys.platform == "linux":
            for process in [psutil.Process(server.process.pid), *server.workers()]:
                cap = process.memory_info().vms + 600 * MEGABYTE
                process.rlimit(psutil.RLIMIT_AS, (cap, cap))
        yield server
        assert evaluate(server, ZSCORE, [1, 2, 3]).json == [-1, 0, 1]
        assert "Traceback" not in server.output()


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        pytest.param(lambda: b" " * (101 * MEGABYTE), 413, "100 MB", id="size"),
        pytest.param(lambda: column_of(b"0," * MOST_MARKS), 400, "5,000,000", id="marks"),
        pytest.param(lambda: column_of(b"0," * 30_000_000), 400, "25,000,000", id="values"),
        pytest.param(lambda: column_of(b"[]," * 10_000_000), 400, "10,000 lists", id="lists"),
        pytest.param(lambda: b"[" * 2000 + b"]" * 2000, 400, "nested", id="nesting"),
        pytest.param(lambda: column_of(b"[[1]],"), 400, "must be numbers", id="nested value"),
    ],
)
def test_a_body_past_a_limit(capped, body, status, message):
    answer = send(capped, "POST", "/query/visstat_zscore", body())
    assert answer.status == status
    assert message in answer.text


@pytest.mark.parametrize("megabytes", [101, 1000])
def test_the_size_limit_applies_after_gzip(capped, megabytes):
    packer = gzip.zlib.compressobj(1, wbits=31)
    body = b"".join(packer.compress(bytes(MEGABYTE)) for _ in range(megabytes)) + packer.flush()
    answer = send(capped, "POST", "/evaluate", body, {"Content-Encoding": "gzip"})
    assert answer.status == 413
    assert "uncompressed" in answer.text


def test_a_declared_size_is_refused_before_the_body_is_sent(capped):
    assert send(capped, "POST", "/evaluate", None, {"Content-Length": str(10**12)}).status == 413


def test_a_long_script(capped):
    assert "20,000 characters" in evaluate(capped, ZSCORE + " " * 20_000, [1]).text


def test_a_result_past_the_limit(capped):
    body = {"data": {"table": {"Days": [1] * 4_000_000}, "time": "Days"}}
    answer = send(capped, "POST", "/query/visstat_km", body)
    assert answer.status == 400
    assert "60,000,000 values" in answer.text


def test_brackets_in_text_are_not_lists(capped):
    body = {"data": {"value": [1, 2, 3] * 10_000, "group": ['[a]{"'] * 30_000}}
    assert len(send(capped, "POST", "/query/visstat_zscore", body).json["response"]) == 30_000


def test_large_uploads_past_the_memory_budget_get_a_503(capped):
    declared = {"Content-Length": str(100 * MEGABYTE)}

    def upload():
        connection = capped.connection()
        connection.request("POST", "/evaluate", None, declared)
        return connection

    stalled = [upload() for _ in range(4)]
    assert evaluate(capped, ZSCORE, [1, 2, 3]).status == 200
    with closing(upload()) as fifth:
        refused = fifth.getresponse()
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
    for connection in stalled:
        connection.close()
    eventually(lambda: evaluate(capped, ZSCORE, [1.5] * 200_000).status == 200)
