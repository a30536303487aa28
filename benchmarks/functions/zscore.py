from benchmarks.functions import Workload

WORKLOADS: dict[str, Workload] = {
    "z": lambda random, n: {"value": random.normal(50, 10, n), "output": "z"},
}
