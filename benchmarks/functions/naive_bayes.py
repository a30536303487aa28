from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.functions import Workload
from benchmarks.timing import Ratio, r_seconds, seconds
from tabpy_visstat import naive_bayes

PREDICTORS = 5
# e1071 predicts a row at a time in R, so beyond this it takes minutes and is never the faster.
MOST_ROWS_PREDICTED_IN_R = 10_000
FIT_AND_SCORE_IN_R = "predict(naiveBayes(data[-1], data$label, laplace = 1), data[-1], 'raw')"


def _continuous(random: np.random.Generator, n: int, classes: int = 2) -> dict[str, Any]:
    label = random.integers(0, classes, n)
    shifts = np.linspace(0.1, 1, PREDICTORS)
    return {"label": label} | {f"x{at}": random.normal(label * s) for at, s in enumerate(shifts, 1)}


def _categorical(random: np.random.Generator, n: int) -> dict[str, Any]:
    label = random.integers(0, 2, n)
    return {"label": label} | {
        f"x{at}": random.binomial(at + 1, 0.4 + 0.2 * label) for at in range(1, PREDICTORS + 1)
    }


def _mixed(output: str, classes: int = 2, **more: Any) -> Workload:
    def workload(random: np.random.Generator, n: int) -> dict[str, Any]:
        plan = random.choice(np.array(["Basic", "Silver", "Gold"], object), n)
        columns = _continuous(random, n, classes) | {"x1": plan, "x2": random.integers(1, 6, n)}
        return columns | {"positive": 1, "output": output} | more

    return workload


WORKLOADS: dict[str, Workload] = {
    "probability": _mixed("probability"),
    "prediction of 20 classes": _mixed("prediction", 20),
    "contribution": _mixed("contribution", term="x3"),
    **{name: _mixed(name) for name in ("auc", "cv_accuracy", "terms", "confusion", "selection")},
}


def _fit_and_score(model: Any, x: np.ndarray, label: np.ndarray) -> np.ndarray:
    return model().fit(x, label).predict_proba(x)


def rivals() -> Iterator[Ratio]:
    from sklearn.naive_bayes import CategoricalNB, GaussianNB

    kinds = {"continuous": (_continuous, GaussianNB), "categorical": (_categorical, CategoricalNB)}
    for n in (10_000, 1_000_000):
        for kind, (make, model) in kinds.items():
            columns = make(np.random.default_rng(0), n)
            data = pd.DataFrame(columns)
            work = f"naive Bayes, {PREDICTORS} {kind} predictors, {n:,} rows"
            ours = seconds(partial(naive_bayes, **columns))
            x = data.drop(columns="label").to_numpy()
            theirs = seconds(partial(_fit_and_score, model, x, columns["label"]))
            yield Ratio(work, f"scikit-learn {model.__name__}", ours, theirs, 2, 5)
            if n <= MOST_ROWS_PREDICTED_IN_R:
                text = ["label"] if kind == "continuous" else list(data)
                data[text] = "level " + data[text].astype(str)
                in_r = r_seconds("e1071", FIT_AND_SCORE_IN_R, data)
                yield Ratio(work, "e1071::naiveBayes", ours, in_r, 2, 5)
