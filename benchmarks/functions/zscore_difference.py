from typing import Any

import numpy as np

from benchmarks.functions import Workload

DIMENSIONS = 10


def _parts(output: str) -> Workload:
    def workload(random: np.random.Generator, n: int) -> dict[str, Any]:
        dimension = np.arange(n) % DIMENSIONS
        return {
            "value": random.normal(10 * dimension, 1 + dimension),
            "within": dimension,
            "analysis": random.random(n) < 0.1,
            "comparison": random.random(n) < 0.2,
            "reference": random.random(n) < 0.8,
            "output": output,
        }

    return workload


WORKLOADS: dict[str, Workload] = {
    "difference": _parts("difference"),
    "groups table": _parts("groups"),
}
