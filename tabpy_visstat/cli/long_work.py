"""Work that may take minutes: it shows its progress, and tidies up if it is told to stop."""

import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import current_thread, main_thread

from tabpy_visstat.files.source import Progress


@contextmanager
def long_work() -> Iterator[Progress]:
    """Yields a function that names the present step. Only a terminal shows it."""
    with ExitStack() as undo:
        if current_thread() is main_thread():
            # Python would otherwise end at once, and leave its drafts behind.
            for stop in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
                if signal.getsignal(stop) is signal.SIG_DFL:
                    undo.callback(signal.signal, stop, signal.signal(stop, _stop))
        yield undo.enter_context(_shown()) if sys.stderr.isatty() else lambda step: None


def _stop(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)
    with suppress(OSError):  # After SIGHUP there may be no terminal.
        os.write(2, f"visstat: the job was stopped by {signal.Signals(number).name}.\n".encode())
    raise SystemExit(128 + number)


@contextmanager
def _shown() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}"), progress.TimeElapsedColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as line:
        task = line.add_task("Reading", total=None)
        yield lambda step: line.update(task, description=step)


def report(remarks: Iterable[str], written: Iterable[object], published: str | None) -> None:
    """Only a terminal is told of success, so that a scheduled job is silent on a good night."""
    lines = [f"Note: {remark}" for remark in remarks]
    if sys.stderr.isatty():
        lines += [f"Wrote {each}" for each in written if each]
        lines += [f"Published {published}"] if published else []
    for line in lines:
        print(line, file=sys.stderr)
