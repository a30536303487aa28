"""Work on all the cores. Arrow and NumPy release Python's lock as they compute."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import numpy as np
import pyarrow as pa

MOST_THREADS = 8

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`. It keeps only a few items ahead of its reader, so that they fit in memory.

    Each piece of work must be short: an error, Ctrl-C or SIGTERM waits for those under way.
    """
    count = min(pa.cpu_count(), MOST_THREADS)
    started: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(count) as threads:
        for future in _submitted(threads, work, items):
            started.append(future)
            if len(started) > count + 1:
                yield started.popleft().result()
        yield from (future.result() for future in started)


def _submitted(
    threads: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Future[Result]]:
    try:
        # The context holds np.errstate.
        yield from (threads.submit(copy_context().run, work, item) for item in items)
    except Exception as error:
        # It waits its turn, so that the first fault in a file is the one reported.
        failed: Future[Result] = Future()
        failed.set_exception(error)
        yield failed


def in_chunks(convert: Callable[[pa.Array], pa.Array], column: pa.ChunkedArray) -> np.ndarray:
    return pa.chunked_array([*in_threads(convert, column.chunks)]).to_numpy()
