"""What a turnover table does to a study's fit, and to the spread of its fluxes.

python -m benchmarks.turnover_link [--population 8]
python -m benchmarks.turnover_link --study ecoli --table DIR/turnover.parquet

Without a table, the yeast study takes kapp,max from Lahtvee et al.'s four cultures.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import catalog
from benchmarks.turnover_transfer import omics_tables, yeast_model
from catalog.studies.yeast_omics.tables import CULTURES
from catalog.turnover.inputs import read_metabolism
from catalog.turnover.link import apply_turnover
from catalog.turnover.omics import read_kappmax
from etcmodel import Evaluator
from etcmodel.analysis.fva import KEYS, flux_variability
from etcmodel.checks.proposal import HEADROOM, SPREAD
from etcmodel.checks.trial import Trial
from etcmodel.inference.search import infer
from etcmodel.parameters.saturation import SATURATION, SaturationBlock
from etcmodel.study import Study


def yeast_table(folder: Path) -> Path:
    labels = read_kappmax(
        *omics_tables(folder, tuple(CULTURES)), read_metabolism(yeast_model()), []
    )
    columns = {"reaction": labels["direction"], "kappmax": 10 ** labels["label"]}
    celsius = labels["condition"].str.removeprefix("at ")
    table = pd.DataFrame(columns).assign(temperature=celsius, counts="subunits")
    table.to_csv(folder / "kappmax.csv", index=False)
    return folder / "kappmax.csv"


def with_fitted_saturation(study: Study) -> Study:
    """Around the factor that the measured growth needs, as NewStudy proposes it."""
    needed = max(Trial(study, dataset).saturation_needed() for dataset in study.datasets)
    mean, sd = HEADROOM * needed, SPREAD * needed
    print(f"Growth needs a saturation of {needed:.3g}, so its prior is {mean:.3g} ± {sd:.2g}")
    return study.with_block(SaturationBlock.of(mean, sd))


def measure(study: Study, population: int, processes: int) -> dict[str, float]:
    """Spreads are means over the panel and the conditions, in mmol/gDW/h."""
    with Evaluator(study, processes=processes) as evaluator:
        start = evaluator.evaluate(study.frame(study.prior.mean)).scores["r2"].iloc[0]
        fit = infer(evaluator, "gauss-newton", population=population)
    fva = flux_variability(study, fit.particles, processes=processes).dropna(subset="midpoint")
    shifts = (fit.particles - study.prior.mean) / study.prior.sd
    return {
        "R² of the prior mean": start,
        "median R²": fit.r2.median(),
        "least R²": fit.r2.min(),
        "saturation": np.median(fit.particles.get(SATURATION, study.saturation)),
        "largest shift from the prior (sd)": shifts.abs().max(axis=1).median(),
        "range within a particle": fva["range"].mean(),
        "sd between particles": fva.groupby(KEYS)["midpoint"].std().mean(),
        "mean size of a flux": fva["midpoint"].abs().mean(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", default="yeast")
    parser.add_argument("--table", type=Path)
    parser.add_argument("--pool-saturation", type=float, default=0.5)
    parser.add_argument("--population", type=int, default=8)
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    plain = catalog.load_study(options.study)
    with tempfile.TemporaryDirectory() as scratch:
        path = options.table or yeast_table(Path(scratch))
        linked, _ = apply_turnover(plain, path, options.pool_saturation, kind="kappmax")
    print(*linked.notes[len(plain.notes) :], sep="\n", flush=True)
    studies = {"the model's kcats": plain, "the table's": linked}
    studies["the table's and a fitted saturation"] = with_fitted_saturation(linked)
    for name, study in studies.items():
        found = pd.Series(measure(study, options.population, options.processes))
        print(f"\nWith {name}:", found.round(3).to_string(), sep="\n", flush=True)
