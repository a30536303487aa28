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
    """As `map`. It keeps only a few items ahead of its reader, so that they fit in memory."""
    count = min(pa.cpu_count(), MOST_THREADS)
    started: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(count) as threads:
        for item in items:
            # The context holds np.errstate.
            started.append(threads.submit(copy_context().run, work, item))
            if len(started) > count + 1:
                yield started.popleft().result()
        yield from (future.result() for future in started)


def in_chunks(convert: Callable[[pa.Array], pa.Array], column: pa.ChunkedArray) -> np.ndarray:
    return pa.chunked_array([*in_threads(convert, column.chunks)]).to_numpy()
