"""Worker processes for large or slow calls.

Each worker is a pool of one process, because a pool fails all its work when any process dies, and
a time-out must kill one. Bodies cross a socket pair: the pool's own pipe is several times slower.
"""

import asyncio
import multiprocessing
import os
import signal
import socket
import struct
import sys
import threading
from collections.abc import Awaitable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import threadpoolctl

from tabpy_visstat.server.replies import Handoff, Job, Reply, refusal, reply_to, warm_up

LENGTH = struct.Struct("!Q")
SOCKET_BUFFER = 4 << 20
WAITING_PER_WORKER = 16
STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGBREAK")]
BUSY = "The server is too busy to take this call. Try again in a moment."

_channel: socket.socket


def _start_worker(channel: socket.socket) -> None:
    global _channel
    _channel = channel
    # Ctrl-C and service managers signal every process. The server decides when a worker stops.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    warm_up()
    # The workers already fill the cores.
    threadpoolctl.threadpool_limits(1)


@contextmanager
def _signals_held() -> Iterator[None]:
    """A process started now inherits the mask, so Ctrl-C cannot interrupt its imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(job: Job, size: int) -> Reply | Handoff:
    with _channel.makefile("rb") as stream:
        reply = reply_to(job, stream.read(size))
    body = reply.body if isinstance(reply, Reply) else b""
    _channel.sendall(LENGTH.pack(len(body)))
    _channel.sendall(body)
    return reply._replace(body=b"") if isinstance(reply, Reply) else reply


class Worker:
    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            for end in (self._channel, theirs):
                with suppress(OSError):
                    end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER)
            spawn = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(1, spawn, _start_worker, (theirs,))
            with _signals_held():
                self._pid = self._pool.submit(os.getpid)
        self._channel.setblocking(False)

    def started(self) -> Awaitable[int]:
        return asyncio.shield(asyncio.wrap_future(self._pid))

    @property
    def is_alive(self) -> bool:
        """An idle worker sends nothing, so its socket is readable only once it has died."""
        try:
            self._channel.recv(1)
        except BlockingIOError:
            return True
        except OSError:
            pass
        return False

    async def run(self, job: Job, body: bytearray) -> Reply | Handoff:
        done = self._pool.submit(_work, job, len(body))
        await asyncio.get_running_loop().sock_sendall(self._channel, body)
        (size,) = LENGTH.unpack(await self._receive(LENGTH.size))
        received = await self._receive(size)
        reply = await asyncio.wrap_future(done)
        return reply._replace(body=received) if isinstance(reply, Reply) else reply

    async def _receive(self, size: int) -> memoryview:
        # Unlike a bytearray this is not filled with zeros first.
        buffer = rest = np.empty(size, np.uint8).data
        while rest:
            count = await asyncio.get_running_loop().sock_recv_into(self._channel, rest)
            if not count:
                raise ConnectionError
            rest = rest[count:]
        return buffer

    def kill(self) -> None:
        if self._pid.done() and not self._pid.exception():
            for process in multiprocessing.active_children():
                if process.pid == self._pid.result():
                    process.kill()
        self.close(wait=False)

    def close(self, wait: bool = True) -> None:
        self._channel.close()
        self._pool.shutdown(wait)


class Workers:
    """Up to `most` workers. They start as needed, with one kept ready ahead of demand."""

    def __init__(self, most: int, timeout: float) -> None:
        # On Linux, page faults take a third of a large call unless malloc asks for huge pages.
        os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
        self._most = most
        self._timeout = timeout
        self._idle = [Worker()]
        self._busy: set[Worker] = set()
        self._places = asyncio.Semaphore(most)
        self._calls = 0

    async def started(self) -> None:
        await self._idle[0].started()

    async def run(self, job: Job, body: bytearray) -> Reply | Handoff:
        if self._calls >= self._most + WAITING_PER_WORKER * max(self._most, 2):
            return refusal(503, BUSY, job.endpoint)
        self._calls += 1
        try:
            try:
                async with asyncio.timeout(self._timeout):
                    await self._places.acquire()
            except TimeoutError:
                return refusal(503, BUSY, job.endpoint)
            try:
                return await self._run_on(self._take(), job, body)
            finally:
                self._places.release()
        finally:
            self._calls -= 1

    def _take(self) -> Worker:
        for dead in [worker for worker in self._idle if not worker.is_alive]:
            self._idle.remove(dead)
            dead.kill()
        worker = self._idle.pop() if self._idle else Worker()
        self._busy.add(worker)
        self._keep_one_ready()
        return worker

    def _keep_one_ready(self) -> None:
        if not self._idle and len(self._busy) < self._most:
            self._idle.append(Worker())

    async def _run_on(self, worker: Worker, job: Job, body: bytearray) -> Reply | Handoff:
        try:
            await worker.started()
            async with asyncio.timeout(self._timeout):
                reply = await worker.run(job, body)
        except TimeoutError:
            status = 408
            text = (
                f"The call was stopped at the time limit of {self._timeout:g} s. Send fewer marks, "
                "or ask the server's admin to raise TABPY_EVALUATE_TIMEOUT."
            )
        except (BrokenExecutor, OSError):
            status = 500
            text = (
                "The process that ran this call was killed, perhaps for lack of memory. It has "
                "been replaced: try again, with fewer marks if it happens twice."
            )
        else:
            self._busy.discard(worker)
            self._idle.append(worker)
            return reply
        self._busy.discard(worker)
        worker.kill()
        self._keep_one_ready()
        return refusal(status, text, job.endpoint)

    def close(self) -> None:
        for worker in self._busy:
            worker.kill()
        for worker in self._idle:
            worker.close()
