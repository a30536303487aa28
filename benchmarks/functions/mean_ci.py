from benchmarks.functions import Workload

WORKLOADS: dict[str, Workload] = {
    "t": lambda random, n: {"value": random.normal(50, 10, n), "output": "lower"},
}
