"""Run parts of the benchmark and print Markdown. The exit code is 1 if a requirement is missed."""

import argparse
import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from benchmarks import calibration, large_file, round_trip, soak, survey
from benchmarks.functions import module
from benchmarks.timing import Ratio, figure, print_header, print_row
from tabpy_visstat.functions import NAMES


def report(ratios: Iterable[Ratio], unit: str = "ms", scale: float = 1000) -> bool:
    print_header(["Work", "Against", f"Ours, {unit}", f"Theirs, {unit}", "Ratio", "Target", ""])
    met = True
    for work, against, ours, theirs, required, aim in ratios:
        measured, verdict = ["", ""], "not installed"
        if theirs is not None:
            ratio = theirs / ours
            met &= ratio >= required
            measured = [figure(theirs * scale), figure(ratio)]
            verdict = "aim met" if ratio >= aim else "met" if ratio >= required else "MISSED"
        target = f"{required:.2g}, aim {aim:.2g}"
        print_row([work, against, figure(ours * scale), *measured, target, verdict])
    return met


def _rivals(names: Sequence[str]) -> Iterable[Ratio]:
    for name in names:
        yield from getattr(module(name), "rivals", tuple)()


PARTS: dict[str, Callable[[Path, Sequence[str]], bool | None]] = {
    "round-trip": lambda scratch, names: report(round_trip.speed(scratch)),
    "memory": lambda scratch, names: report(round_trip.memory(scratch), "MB", 2**-20),
    "rivals": lambda scratch, names: report(_rivals(names)),
    "groups": lambda scratch, names: report(survey.many_groups(scratch, names)),
    "growth": lambda scratch, names: report(survey.growth(scratch, names)),
    "limits": lambda scratch, names: report(survey.limits(names), "s", 1),
    "interfaces": survey.interfaces,
    "shapes": survey.shapes,
    "large-file": lambda scratch, names: (
        report(large_file.speed(scratch), "s", 1) & report(large_file.memory(scratch), "MB", 2**-20)
    ),
    "calibration": lambda scratch, names: calibration.calibration(),
    "soak": lambda scratch, names: soak.soak(scratch),
}


def parse(words: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: the first two")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES, metavar="FUNCTION")
    options = parser.parse_args(words)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    options.parts = options.parts or list(PARTS)[:2]
    return options


def main() -> int:
    options = parse()
    print(f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    met = True
    for part in options.parts:
        print(f"\n## {part}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            met &= PARTS[part](Path(scratch), options.only) is not False
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
