from typing import Any

import numpy as np

from benchmarks.functions import Workload


def _trial(output: str, paired: bool = False) -> Workload:
    def workload(random: np.random.Generator, n: int) -> dict[str, Any]:
        subject, condition = np.divmod(random.permutation(n), 2)
        call = {"value": random.normal(50 + condition, 10), "condition": condition}
        return {**call, **({"subject": subject} if paired else {}), "output": output}

    return workload


WORKLOADS: dict[str, Workload] = {
    "Welch": _trial("lower"),
    "paired": _trial("lower", paired=True),
    "groups table": _trial("groups"),
}
