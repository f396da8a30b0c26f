"""Write the demo's reference answers: python tests/reference/plain_solve.py

This solves the model as docs/model.md states it, in the plainest way: every enzyme keeps its row,
and each condition is a fresh linear program over the whole network. It imports nothing from
etcflow, so that a fault there cannot reach the answers that test it.
"""

import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from scipy.special import expit

HERE = Path(__file__).parent
DEMO = HERE.parents[1] / "catalog" / "studies" / "demo"
R, TH, TS = 8.314, 373.5, 385.0
LEAST_GROWTH = 1e-7  # 1/h
TOLERANCES = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}

STUDY = tomllib.loads((DEMO / "study.toml").read_text())
PRIOR = pd.read_csv(DEMO / "prior.csv", index_col="enzyme")
REACTIONS = pd.DataFrame(json.loads((DEMO / "model.json").read_text())["reactions"]).set_index("id")
MATRIX = pd.DataFrame(REACTIONS["metabolites"].to_dict()).fillna(0.0)


def unfolding_terms(kelvin):
    """The factors of ΔH, ΔS and ΔCpu in the free energy of unfolding."""
    return np.array([1, -kelvin, kelvin - TH - kelvin * np.log(kelvin / TS)])


def unfolding_constants(tm, gap, length):
    """ΔH, ΔS and ΔCpu: from T90 = Tm + gap where that rule holds, and else from the length."""
    if gap > 0:
        rows = [[1, -299.58, 0], unfolding_terms(tm), unfolding_terms(tm + gap)]
        constants = np.linalg.solve(rows, [20008, 0, -R * (tm + gap) * np.log(9)])
        if constants[2] >= 0:
            return constants
    rows = [[1, 0, 0], [0, 1, 0], unfolding_terms(tm)]
    return np.linalg.solve(rows, [1000 * (4 * length + 143), 13.27 * length + 448, 0])


def activity(particle, enzyme, kelvin):
    """The native fraction times kcat(T) / kcat(Topt), which is one over the burden."""
    tm, topt, dcpt = (particle[f"{enzyme}_{kind}"] for kind in ("Tm", "Topt", "dCpt"))
    known = PRIOR.loc[enzyme]
    constants = unfolding_constants(tm, known["T90"] - known["Tm"], known["length"])
    native, at_optimum = (expit(unfolding_terms(t) @ constants / (R * t)) for t in (kelvin, topt))
    b = (constants[0] + constants[2] * (topt - TH)) * (1 - at_optimum) - R * topt
    exponent = (1 + dcpt / R) * np.log(kelvin / topt)
    return native * np.exp(exponent - (b - dcpt * topt) * (1 / kelvin - 1 / topt) / R)


def balances(particle, celsius):
    """The matrix at one temperature, at which a drawn enzyme does only part of its work."""
    matrix = MATRIX.copy()
    for enzyme in PRIOR.index:
        row, draw = f"prot_{enzyme}", f"draw_prot_{enzyme}"
        matrix.loc[row, draw] = activity(particle, enzyme, celsius + 273.15)
        matrix.loc[row] *= 1e6  # In nmol, so that the solver's tolerances mean something.
    return matrix


def minimise(matrix, bounds, reaction, sign):
    """The fluxes with the least `sign` times this reaction's, or None if there is no state."""
    costs, zeros = sign * (matrix.columns == reaction), np.zeros(len(matrix))
    solved = linprog(costs, A_eq=matrix, b_eq=zeros, bounds=bounds.to_numpy(), options=TOLERANCES)
    if solved.status not in (0, 2):
        raise RuntimeError(solved.message)
    return pd.Series(solved.x, matrix.columns) if solved.status == 0 else None


def predict(particle, dataset, celsius):
    """The status of one condition, and the value of each observable."""
    matrix, curve = balances(particle, celsius), STUDY["maintenance"]
    bounds = REACTIONS[["lower_bound", "upper_bound"]].astype(float)
    bounds.loc[curve["reaction"]] = curve["base"] + curve["step"] * expit(
        celsius - curve["midpoint"]
    )
    if "medium" in dataset:
        bounds.loc["EX_o2", "lower_bound"] = -dataset["medium"]["oxygen"]
    if "dilution" not in dataset:
        fluxes = minimise(matrix, bounds, "GROWTH", -1)
        grows = fluxes is not None and fluxes["GROWTH"] >= LEAST_GROWTH
        return ("optimal", {"growth": fluxes["GROWTH"]}) if grows else ("no-growth", {"growth": 0})
    bounds.loc["GROWTH"] = dataset["dilution"]
    if (fluxes := minimise(matrix, bounds, "EX_glc", -1)) is None:  # Uptake is negative.
        return "washout", dict.fromkeys(dataset["observables"], 0)
    bounds.loc["EX_glc", "lower_bound"] = fluxes["EX_glc"] * (1 + 1e-10)
    fluxes = minimise(matrix, bounds, "prot_pool_exchange", 1)
    values = {"glucose": -fluxes["EX_glc"], "co2": fluxes["EX_co2"], "ethanol": fluxes["EX_etoh"]}
    return "optimal", values


def draw_particles():
    """The truth, the prior's mean, draws near the truth, which mostly grow, and prior draws."""
    truth = pd.read_csv(DEMO / "truth.csv").iloc[0]
    places = [name.split("_") for name in truth.index]
    mean, sd = (np.array([PRIOR.at[e, kind + end] for e, kind in places]) for end in ("", "_sd"))
    noise = np.random.default_rng(0).normal(size=(14, len(truth))) * sd
    rows = [truth.to_numpy(), mean, *(truth.to_numpy() + 0.2 * noise[:6]), *(mean + noise[6:])]
    particles = pd.DataFrame(rows, columns=truth.index).rename_axis("particle")
    for enzyme in PRIOR.index:
        highest = particles[f"{enzyme}_Tm"] - 1
        particles[f"{enzyme}_Topt"] = particles[f"{enzyme}_Topt"].clip(upper=highest)
    return particles.round(2)


def predictions(particles):
    """A row for each particle and measurement, the held-out ones included."""
    rows = []
    for name, dataset in STUDY["datasets"].items():
        for celsius in pd.read_csv(DEMO / dataset["table"], comment="#")["temperature"]:
            for label, particle in particles.iterrows():
                status, values = predict(particle, dataset, celsius)
                rows += [(label, name, celsius, *item, status) for item in values.items()]
    columns = ["particle", "dataset", "temperature", "observable", "predicted", "status"]
    return pd.DataFrame(rows, columns=columns)


if __name__ == "__main__":
    particles = draw_particles()
    particles.to_csv(HERE / "particles.csv")
    predictions(particles).to_csv(HERE / "predictions.csv", index=False, float_format="%.10g")
