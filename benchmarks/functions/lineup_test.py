from typing import Any

import numpy as np

from benchmarks.functions import Workload

PANELS = 20


def _lineups(random: np.random.Generator, n: int, output: str) -> dict[str, Any]:
    """A lineup has one mark for each panel, so more marks always mean more groups."""
    lineup, panel = np.divmod(np.arange(n), PANELS)
    picks = random.poisson(random.gamma(0.3, 5, n))
    return {"picks": picks, "is_target": panel == 0, "group": lineup, "output": output}


WORKLOADS: dict[str, Workload] = {
    "p": lambda random, n: _lineups(random, n, "p"),
    "groups": lambda random, n: _lineups(random, n, "groups"),
}
