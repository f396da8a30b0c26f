"""How well kapp,max learned in E. coli predicts yeast's, as computed from Lahtvee et al. 2017.

python -m benchmarks.turnover_transfer [--environments N] [--folder DIR]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.sources import fetch
from catalog.studies.yeast_omics.tables import CULTURES
from catalog.turnover.inputs import Inputs, prepare, read_metabolism
from catalog.turnover.omics import read_kappmax
from etcmodel.turnover.examples import FLUX
from etcmodel.turnover.learning.predictions import final_ensemble, predict
from etcmodel.turnover.learning.training import examples_of
from etcmodel.turnover.learning.validation import agreement, cross_validate, flux_only


def yeast_model() -> Path:
    return fetch("yeast", "ecYeast7_v1.0_batch_minimal_thermo.mat")


def omics_tables(folder: Path, temperatures: tuple[int, ...]) -> tuple[Path, Path]:
    """The proteomics and fluxes, as a user would give them."""
    copies = pd.read_excel(fetch("yeast-omics", "ProteomicsFlux.xlsx"), "Lahtvee2017", index_col=0)
    rates = pd.read_csv(fetch("yeast-omics", "fluxData_Lahtvee2017.csv"), index_col=1)
    proteins = {
        f"at {t} (copies/pg)": copies[f"Lahtvee2017_{CULTURES[t][1]}"] for t in temperatures
    }
    fluxes = {f"at {t}": rates[f"{CULTURES[t][0]}ave"] for t in temperatures}
    paths = folder / "proteomics.csv", folder / "fluxes.csv"
    pd.DataFrame(proteins).to_csv(paths[0], index_label="gene")
    pd.DataFrame(fluxes).to_csv(paths[1], index_label="reaction")
    return paths


def main(folder: Path, environments: int) -> None:
    model = read_metabolism(yeast_model())
    labels = read_kappmax(*omics_tables(folder, tuple(CULTURES)), model, []).set_index("direction")
    rows, training, notes = prepare(Inputs(model=yeast_model(), environments=environments))
    examples = examples_of(training, "kappmax")
    print(*notes, f"Features: {', '.join(examples.names)}", sep="\n")
    held_out = cross_validate(examples, "grouped", repeats=1)
    table = predict(final_ensemble(examples, 5, 0), rows, training, held_out)
    table.to_parquet(folder / "learned.parquet")
    table = table.assign(flux=rows[FLUX], label=rows["key"].map(labels["label"]))
    table = table[~rows["key"].duplicated()].dropna(subset="label")
    predictions = {
        "ensemble": np.log10(table["predicted"]).to_numpy(),
        "flux only": flux_only(examples, table["flux"].to_numpy(), np.random.default_rng(0)),
        "median": np.full(len(table), np.median(examples.labels)),
    }
    truth = table["label"].to_numpy()
    scores = {k: agreement(truth, p) | {"bias": np.mean(p - truth)} for k, p in predictions.items()}
    print(f"{len(table)} reactions", pd.DataFrame(scores).T.round(2), sep="\n")
    inside = (10**truth >= table["low"]) & (10**truth <= table["high"])
    print(f"inside the 90% intervals: {inside.mean():.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--environments", type=int, default=Inputs.environments)
    parser.add_argument("--folder", type=Path, help="keep the tables here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options.folder or Path(scratch), options.environments)
