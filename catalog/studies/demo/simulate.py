"""Write the demo's true parameters and its tables: python -m catalog.studies.demo.simulate"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import etcmodel
from catalog import load_study
from etcmodel.study import Condition

SEED = 0
LABILE = {"ATP1_Tm": 312.0}  # K: respiration fails first, so the hot chemostat ferments
CELSIUS: dict[str, list[float]] = {
    "aerobic": [14, 20, 24, 27, 30, 33, 36, 38, 40, 42, 43, 44],
    "anaerobic": [12, 18, 22, 26, 30, 32, 35, 38, 41, 43],
    "chemostat": [30, 36, 39, 40, 40.5, 41],
}


def simulate() -> dict[str, pd.DataFrame]:
    """The tables by file name. The noise is that which the study file states."""
    study, rng = load_study("demo"), np.random.default_rng(SEED)
    truth = study.frame(study.prior.draw(rng, 1)).round(2).assign(**LABILE)
    asked = [
        dataset.asking(
            [Condition(t, dataset.conditions[0].dilution) for t in CELSIUS[dataset.name]],
            list(dataset.observables) or ["growth"],
        )
        for dataset in study.datasets
    ]
    with etcmodel.Evaluator(replace(study, datasets=tuple(asked))) as evaluator:
        predictions = evaluator.evaluate(truth).predictions
    tables = {"truth.csv": truth}
    for dataset in study.datasets:
        own = predictions[predictions.dataset == dataset.name]
        exact = own.pivot(index="temperature", columns="observable", values="predicted")
        noisy = exact + rng.normal(0, dataset.observations[0].sd, exact.shape)
        tables[f"{dataset.name}.csv"] = noisy.clip(lower=0).round(3).reset_index()
    return tables


if __name__ == "__main__":
    for name, table in simulate().items():
        title = "" if name == "truth.csv" else "# Synthetic: simulated from truth.csv\n"
        Path(__file__).with_name(name).write_text(title + table.to_csv(index=False))
