"""Worker processes. A suspended worker stands for a slow call, so no test depends on speed."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import psutil
import pytest

from benchmarks.servers import visstat_server
from tests.wire import ZSCORE, evaluate, eventually, send

POSIX = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")


def large_call(server):
    return evaluate(server, ZSCORE, [1, 2, 3] * 100_000)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def pool():
    with ThreadPoolExecutor(40) as threads:
        yield threads


@pytest.fixture
def stalled(tmp_path, pool):
    """A server, its suspended worker, and the pending call that the worker holds."""
    with visstat_server(tmp_path, "--workers", "2") as server:
        (worker,) = server.workers()
        worker.suspend()
        call = pool.submit(large_call, server)
        # Taking the only idle worker starts the next one.
        eventually(lambda: len(server.workers()) == 2)
        yield server, worker, call


def test_other_calls_return_while_a_slow_one_runs(stalled):
    server, worker, call = stalled
    assert evaluate(server, ZSCORE, [1, 2, 3]).json == [-1, 0, 1]
    assert large_call(server).status == 200
    assert not call.done()
    worker.resume()
    assert call.result().status == 200


def test_a_killed_worker_costs_one_call_a_clear_error(stalled):
    server, worker, call = stalled
    worker.kill()
    assert call.result().status == 500
    assert "killed" in call.result().text
    assert large_call(server).status == 200
    for idle in server.workers():
        idle.kill()
        eventually(lambda idle=idle: is_gone(idle))
    assert large_call(server).status == 200


def test_a_time_out_ends_the_work(tmp_path):
    with visstat_server(tmp_path, "--workers", "1", TABPY_EVALUATE_TIMEOUT="2") as server:
        (worker,) = server.workers()
        worker.suspend()
        answer = large_call(server)
        assert answer.status == 408
        assert "TABPY_EVALUATE_TIMEOUT" in answer.text
        eventually(lambda: is_gone(worker))
        assert large_call(server).status == 200


def test_overload_gets_a_503_while_the_queue_still_waits(tmp_path, pool):
    with visstat_server(tmp_path, "--workers", "1", TABPY_EVALUATE_TIMEOUT="300") as server:
        (worker,) = server.workers()
        worker.suspend()
        calls = [pool.submit(evaluate, server, ZSCORE, [1, 2, 3] * 10_000) for _ in range(36)]
        finished = as_completed(calls)
        assert [next(finished).result().status for _ in range(3)] == [503] * 3
        worker.resume()
        assert [call.result().status for call in finished] == [200] * 33


@POSIX
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_running_calls_finish(stalled, number):
    server, worker, call = stalled
    # A terminal or a service manager signals the workers too.
    for process in (server.process, worker):
        process.send_signal(number)
    eventually(lambda: send(server, "GET", "/health").status == 503)
    assert evaluate(server, ZSCORE, [1, 2, 3]).status == 503
    worker.resume()
    assert call.result().status == 200
    assert server.process.wait(60) == 0
    assert is_gone(worker)
    assert "Traceback" not in server.output()
    assert server.output().endswith("Stopped.\n")


def test_workers_do_not_outlive_a_killed_server(tmp_path):
    with visstat_server(tmp_path) as server:
        (worker,) = server.workers()
        worker.parent().kill()
        eventually(lambda: is_gone(worker))
