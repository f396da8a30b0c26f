"""Production envelopes against COBRApy's on the exported model: their difference and their speed.

The cases are ethanol in a run of `yeast`, and lysine in ecCGL1 under a prior. etcflow's time is
that of the whole of `produce`, with its set-up and tables, over all the envelopes that it makes.
COBRApy's is that of `production_envelope` alone, on a few of those: the export is not counted.
"""

import argparse
import logging
import time
import warnings

import cobra
import numpy as np
import pandas as pd
from cobra.flux_analysis import production_envelope

import catalog
from catalog.enzyme_answers import ensemble_of, prior_ensemble
from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.export import fitted_model
from etcmodel.analysis.production import SHARES, produce

AGREED = 1e-4  # mmol/gDW/h
# No growth curve is public for this model. The one rate only gives the study a dataset.
GLUTAMICUM = {
    "name": "ecCGL1",
    "model": "public:models/ecCGL1.json",
    "prior": {"best_celsius": 30},
    "datasets": {
        "growth": {"table": pd.DataFrame({"temperature": [30], "growth": [0.4]}), "sd": 0.02}
    },
}


def against_cobrapy(
    model: cobra.Model, growth: str, outlet: str, ours: pd.DataFrame, tolerance: float
) -> tuple[float, float]:
    """The largest difference between the two envelopes, and COBRApy's CPU seconds."""
    model.tolerance, model.solver.configuration.timeout = tolerance, 30
    model.reactions.get_by_id(outlet).upper_bound = 1000
    start = time.process_time()
    found = production_envelope(model, [growth], outlet, points=len(SHARES))
    seconds = time.process_time() - start
    own = ours[["growth_median", "least_median", "most_median"]].to_numpy()
    return np.abs(own - found[[growth, "flux_minimum", "flux_maximum"]].to_numpy()).max(), seconds


def compare(
    ensemble: Ensemble, product: str, outlet: str, celsius: list[float], members: int
) -> None:
    start, growth, found = time.process_time(), ensemble.study.datasets[0].network.growth, []
    count = produce(ensemble, product).envelope["temperature"].nunique() * len(ensemble)
    ours = (time.process_time() - start) / count
    for particle in ensemble.particles[:members]:
        member = Ensemble(ensemble.evaluator, particle, misfits=())
        for at, rows in produce(member, product, celsius).envelope.groupby("temperature"):
            if not rows["growing"].any():
                continue  # There is no model to export.
            exported = fitted_model(member, at)
            error, seconds = against_cobrapy(exported.to_cobra(), growth, outlet, rows, 1e-9)
            strict = error
            if not error <= AGREED:
                # GLPK's fastest growth can be 0.04% above its own answer in exact arithmetic.
                # A tolerance that prevents this makes it stall on some other models.
                strict, _ = against_cobrapy(exported.to_cobra(), growth, outlet, rows, 1e-11)
            found.append((error, strict, seconds))
    errors, strict, theirs = np.transpose(found)
    print(
        f"{product}: {len(found)} envelopes of {len(SHARES)} points. Largest difference "
        f"{errors.max():.1e}, or {strict.max():.1e} with GLPK's tolerance at 1e-11 for the "
        f"{np.sum(~(errors <= AGREED))} above {AGREED:g}. CPU s for one: etcflow {ours:.4f} (of "
        f"{count:,}), COBRApy {np.median(theirs):.2f}, "
        f"{np.median(theirs) / ours:,.0f} times as long"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", help="a finished run of yeast; without it, the case is lysine")
    parser.add_argument("--members", type=int, default=3, help="those that COBRApy is given")
    options = parser.parse_args()
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    cobra.Configuration().solver = "glpk"
    if options.run:
        ensemble = ensemble_of(catalog.open_run(options.run))
        compare(ensemble, "ethanol", "r_1761", [22.0, 31.0, 39.0], options.members)
    else:
        ensemble = prior_ensemble(Evaluator(catalog.load_study(GLUTAMICUM)))
        compare(ensemble, "lysine", "EX_lys_L_e", [22.0, 30.0, 35.0], options.members)


if __name__ == "__main__":
    main()
