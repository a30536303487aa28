"""Run parts of the benchmark and print Markdown. The exit code is 1 if a requirement is missed."""

import argparse
import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from benchmarks import round_trip, soak
from benchmarks.functions import module
from benchmarks.timing import Ratio
from tabpy_visstat.functions import NAMES


def report(ratios: Iterable[Ratio], unit: str = "ms", scale: float = 1000) -> bool:
    print(f"| Work | Against | Ours, {unit} | Theirs, {unit} | Ratio | Required | Aim | Verdict |")
    print("| --- | --- | --: | --: | --: | --: | --: | --- |")
    met = True
    for work, against, ours, theirs, required, aim in ratios:
        cells = ["", "", "not installed"]
        if theirs is not None:
            ratio = theirs / ours
            met &= ratio >= required
            verdict = "aim met" if ratio >= aim else "met" if ratio >= required else "MISSED"
            cells = [figure(theirs * scale), figure(ratio), verdict]
        row = [
            work,
            against,
            figure(ours * scale),
            *cells[:2],
            f"{required:g}",
            f"{aim:g}",
            cells[2],
        ]
        print(f"| {' | '.join(row)} |", flush=True)
    return met


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2g}" if value < 1 else f"{value:.1f}"


def _rivals(names: Sequence[str]) -> Iterable[Ratio]:
    for name in names:
        yield from getattr(module(name), "rivals", tuple)()


PARTS: dict[str, Callable[[Path, Sequence[str]], bool]] = {
    "round-trip": lambda scratch, names: report(round_trip.speed(scratch)),
    "memory": lambda scratch, names: report(round_trip.memory(scratch), "MB", 2**-20),
    "rivals": lambda scratch, names: report(_rivals(names)),
    "soak": lambda scratch, names: soak.soak(scratch),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: the first two")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES, metavar="FUNCTION")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    print(f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    met = True
    for part in options.parts or list(PARTS)[:2]:
        print(f"\n## {part}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            met &= PARTS[part](Path(scratch), options.only)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
