"""A line on a terminal that says what a long run is doing."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TextIO

SECONDS_BETWEEN = 1.0


@dataclass
class Progress:
    step: str = "Reading"


@contextmanager
def showing_progress(stream: TextIO) -> Iterator[Progress]:
    """The line appears after a second, and is gone when the block ends."""
    progress, done, start = Progress(), threading.Event(), time.monotonic()

    def show() -> None:
        line = ""
        while not done.wait(SECONDS_BETWEEN):
            line = f"{progress.step} ({time.monotonic() - start:.0f} s)".ljust(len(line))
            print(f"\r{line}", end="", file=stream, flush=True)
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=stream, flush=True)

    thread = threading.Thread(target=show, daemon=True)
    if stream.isatty():
        thread.start()
    try:
        yield progress
    finally:
        done.set()
        if thread.is_alive():
            thread.join()
