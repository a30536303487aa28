from typing import Any

import numpy as np

from benchmarks.functions import Workload


def _answers(**more: Any) -> Workload:
    def workload(random: np.random.Generator, n: int) -> dict[str, Any]:
        count = random.integers(1, 20, n)
        return {"successes": random.binomial(count, 0.7), "count": count, **more}

    return workload


WORKLOADS: dict[str, Workload] = {
    "Wilson": _answers(output="lower"),
    "exact": _answers(method="exact", output="lower"),
    "groups table": _answers(output="groups"),
}
