from benchmarks.functions import Workload

# It takes no marks, so the size is that of the result.
WORKLOADS: dict[str, Workload] = {
    "assignments": lambda random, n: {"participants": n // 10, "output": "assignments"},
}
