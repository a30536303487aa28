"""R's answers on real data. cox_in_r.R has the commands that recorded them."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lifelines import datasets

from tabpy_visstat import cox

RECORDED = pd.read_csv(Path(__file__).with_name("cox_in_r.csv"), keep_default_na=False)
ROWS = [0, 1, 4, 19, 59]


def with_weights(data):
    return data.assign(w=0.5 + np.arange(1, len(data) + 1) % 3)


LUNG = {"table": datasets.load_lung(), "time": "time", "event": "status", "at": 365, "horizon": 700}
ROSSI = {"table": with_weights(datasets.load_rossi()), "time": "week", "event": "arrest"}
ROSSI |= {"at": 26, "horizon": 52}
HEART = {"table": with_weights(datasets.load_stanford_heart_transplants()), "event": "event"}
HEART |= {"entry": "start", "time": "stop", "at": 100, "horizon": 1000}
BY_SEX = LUNG | {"predictors": "age,ph.karno", "strata": "sex"}
CASES = {
    "lung": LUNG
    | {
        "table": LUNG["table"][1:],
        "predictors": "age,sex,ph.ecog,wt.loss",
        "categorical": "ph.ecog",
    },
    "lung strata": BY_SEX | {"ties": "breslow"},
    "lung exact": BY_SEX | {"table": LUNG["table"].eval("time = time // 30"), "ties": "exact"},
    "rossi": ROSSI | {"predictors": "fin,age,race,wexp,mar,paro,prio"},
    "rossi weights": ROSSI | {"predictors": "fin,age,prio", "strata": "wexp", "weight": "w"},
    "gbsg2": {"table": datasets.load_gbsg2(), "time": "time", "event": "cens"}
    | {"predictors": "horTh,age,tgrade,pnodes,progrec", "at": 1000, "horizon": 2000},
    "kidney": {"table": datasets.load_kidney_transplant().eval("time = ceil(time / 1000)")}
    | {"time": "time", "event": "death", "predictors": "age,black_male", "at": 2, "horizon": 3},
    "heart": HEART | {"predictors": "age,year,surgery,transplant"},
    "heart weights": HEART | {"predictors": "age,transplant", "strata": "surgery", "weight": "w"},
    "heart exact": HEART | {"predictors": "age,transplant", "ties": "exact"},
}


@cache
def results(case):
    rows, model, terms = (cox(**CASES[case], output=name) for name in ("rows", "model", "terms"))
    return {**rows.iloc[ROWS], **model, **terms}


@pytest.mark.parametrize(
    ("case", "output", "values"),
    [pytest.param(*row, id=f"{row[0]}-{row[1]}") for row in RECORDED.to_numpy()],
)
def test_cox_matches_r(case, output, values):
    expected = [np.nan if value == "NA" else float(value) for value in values.split()]
    tolerance = 1e-5 if output.endswith("p") else 1e-6
    np.testing.assert_allclose(results(case)[output], expected, rtol=tolerance)
