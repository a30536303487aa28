"""One module per function, with `WORKLOADS` and, where it has a speed target, `rivals`.

`WORKLOADS` maps a label to a function of a random generator and a number of marks, which returns
the arguments of a call: arrays for columns, and `output`. A workload that is refused past some
size returns None there. `rivals()` yields a `Ratio` for each comparison with R or a library.
"""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

Workload = Callable[[np.random.Generator, int], dict[str, Any] | None]


def module(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")


def first_workload(name: str) -> Workload:
    return next(iter(module(name).WORKLOADS.values()))
