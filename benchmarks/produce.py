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

# No growth curve is public for this model. The one rate only gives the study a dataset.
GLUTAMICUM = {
    "name": "ecCGL1",
    "model": "public:models/ecCGL1.json",
    "prior": {"best_celsius": 30},
    "datasets": {
        "growth": {"table": pd.DataFrame({"temperature": [30], "growth": [0.4]}), "sd": 0.02}
    },
}


def compare(
    ensemble: Ensemble, product: str, outlet: str, celsius: list[float], members: int
) -> None:
    start = time.process_time()
    count = produce(ensemble, product).envelope["temperature"].nunique() * len(ensemble)
    ours, theirs, errors, largest = (time.process_time() - start) / count, [], [], 0.0
    for particle in ensemble.particles[:members]:
        member = Ensemble(ensemble.evaluator, particle, misfits=())
        for at, rows in produce(member, product, celsius).envelope.groupby("temperature"):
            if not rows["growing"].any():
                continue  # There is no model to export.
            model = fitted_model(member, at).to_cobra()
            # At 1e-9, GLPK's fastest growth can be 0.04% above its own in exact arithmetic.
            model.tolerance, model.solver.configuration.timeout = 1e-11, 30
            model.reactions.get_by_id(outlet).upper_bound = 1000
            growth = ensemble.study.datasets[0].network.growth
            start = time.process_time()
            found = production_envelope(model, [growth], outlet, points=len(SHARES))
            theirs.append(time.process_time() - start)
            own = rows[["growth_median", "least_median", "most_median"]].to_numpy()
            errors.append(np.abs(own - found[[growth, "flux_minimum", "flux_maximum"]].to_numpy()))
            largest = max(largest, own.max())
    print(
        f"{product}: {len(theirs)} envelopes of {len(SHARES)} points, with rates up to "
        f"{largest:.3g}. Largest difference {np.nanmax(errors):.1e}; COBRApy gave no value for "
        f"{np.isnan(errors).sum()}. CPU s for one: etcflow {ours:.4f} (of {count:,}), COBRApy "
        f"{np.median(theirs):.2f} (median), {np.median(theirs) / ours:,.0f} times as long",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", help="a finished run of yeast; without it, the case is lysine")
    parser.add_argument("--members", type=int, default=2, help="those that COBRApy is given")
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
