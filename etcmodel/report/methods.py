"""A run's methods and references, worded to go into a paper."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from etcmodel.analysis.datasets import fits_thermal
from etcmodel.inference.choice import METHODS
from etcmodel.network.network import Network
from etcmodel.network.source import ModelSource
from etcmodel.parameters.kcats import LN_KCAT
from etcmodel.prior import Prior
from etcmodel.report.page import Block, ReportSection, Subheading
from etcmodel.report.references import cited_in, entry
from etcmodel.report.run_view import RunView
from etcmodel.report.words import listing
from etcmodel.study import ASSUMED_YIELD, Abundance, Dataset, Study
from etcmodel.thermal import ZERO_CELSIUS
from solvers.errors import some

PAPER = "Pettersen and Almaas 2023"
MOST_QUANTITIES = 6
SEARCHES = {
    "gauss-newton": "randomised maximum likelihood (Bardsley et al. 2014), in which each particle "
    "is fitted by Gauss-Newton steps to its own draw from the prior and its own noisy copy of the "
    "data",
    "mcmc": "Markov chain Monte Carlo, with the convergence tests of Vehtari et al. 2021",
    "crowding-de": f"differential evolution with crowding ({PAPER})",
    "adaptive-de": f"an adaptive variant of differential evolution with crowding ({PAPER})",
    "smc-abc": f"sequential Monte Carlo approximate Bayesian computation (Li et al. 2021; {PAPER})",
}
FORMATS = {  # by the start of a network's dialect
    "GECKO 1": "Sánchez et al. 2017",
    "GECKO 3": "Chen et al. 2024",
    "sMOMENT": "Bekiaris and Klamt 2020",
    "ECMpy": "Mao et al. 2022",
}
SOLVERS = {"highs": "HiGHS (Huangfu and Hall 2018)", "gurobi": "Gurobi"}
CONTROL_SENTENCE = (
    "A step is a reaction with all its isozymes and subunits. Its control coefficient, the "
    "relative gain in growth for a relative gain in its kcats, was read from the dual values of "
    "the linear program."
)
KINDS = {
    "Tm": "melting temperature",
    "Topt": "temperature optimum",
    "dCpt": "activation heat capacity",
    LN_KCAT: "kcat",
}


def methods_section(runs: Sequence[RunView], analyses: Sequence[str]) -> ReportSection:
    """A paragraph for each run and its replicates. `analyses` are sentences on what followed."""
    seeds: dict[RunView, list[int]] = {}
    for run in runs:
        first = next((other for other in seeds if other.replicates(run)), run)
        seeds.setdefault(first, []).append(run.settings["seed"])
    texts = [
        f"{run.label}: " * (len(seeds) > 1) + " ".join(_sentences(run, own))
        for run, own in seeds.items()
    ]
    texts = (
        [f"{texts[0]} {' '.join(analyses)}"] if len(texts) == 1 else [*texts, " ".join(analyses)]
    )
    if any(run.study and run.study.notes for run in seeds):
        texts.append("State the assumptions too, which a run's report lists under that heading.")
    blocks: list[Block] = [*texts, Subheading("References"), *map(entry, cited_in(" ".join(texts)))]
    credits = (d.credit for run in seeds if run.study for d in run.study.datasets)
    if unlisted := dict.fromkeys(credit for credit in credits if credit and not cited_in(credit)):
        blocks.append(f"Cited as the study gives them: {'; '.join(unlisted)}.")
    blocks.append("To cite etcflow itself, see its file CITATION.cff.")
    return ReportSection("Methods", blocks)


def variability_sentence(fraction: float) -> str:
    return (
        f"Flux variability (Mahadevan and Schilling 2003) was computed at {100 * fraction:g}% of "
        "the optimum."
    )


def _sentences(run: RunView, seeds: Sequence[int]) -> Iterator[str]:
    study, settings, claims = run.study, run.settings, run.claims
    assert study
    temperature = " Temperature acted on each enzyme as in Li et al. 2021." * fits_thermal(study)
    files: dict[str, dict[str, None]] = {}  # by what is said of their origin
    for dataset in study.datasets:
        name, about = _model(dataset.network, run)
        files.setdefault(about, {})[name] = None
    models = (listing(names) + f" ({about})" * bool(about) for about, names in files.items())
    yield (
        f"Metabolism was modelled with {listing(models)}, in which {len(study.enzymes):,} enzymes "
        f"catalyse {len(study.naming.steps):,} steps.{temperature}"
    )
    yield f"With etcflow {run.versions.get('etcflow', '')}, we inferred {_parameters(run.prior)}."
    yield from _prior(study, run)
    yield from _strains(study)
    yield f"The data were {listing(map(_dataset, study.datasets))}."
    if any(dataset.kind == "chemostat" for dataset in study.datasets):
        yield f"Chemostats were simulated in the {settings['formulation']} formulation."
    solver = SOLVERS.get(settings["solver"], settings["solver"])
    own = "etcflow's own simplex method and " * (settings["engine"] == "reduced")
    yield f"Linear programs were solved by {own}{solver}."
    options = [f"{name} {settings[name]}" for name in METHODS[settings["method"]].defaults()]
    options.append(f"seed{'s' * (len(seeds) > 1)} {listing(map(str, seeds))}")
    yield (
        f"Parameters were fitted by {SEARCHES[settings['method']]}. That took "
        f"{run.generations:,} generations and {run.evaluations:,} evaluations "
        f"({', '.join(options).replace('_', ' ')})."
    )
    if claims.learned:
        yield (
            "A scale on the stated noise and a Gaussian-process discrepancy between model and data "
            f"(Kennedy and O'Hagan 2001) were inferred too (datasets: {some(claims.learned)})."
        )
    if not claims.posterior:
        meaning = "share ancestors, so their spread is no measure of uncertainty"
    elif not claims.finished:
        meaning = "had not settled when the search was stopped, so they are no posterior"
    elif run.chains:
        meaning = f"are draws from the posterior ({run.chains})"
    else:
        meaning = "are an approximate posterior"
    yield f"The {claims.members:,} fitted particles {meaning}. Results give the {claims.summary}."
    if claims.misfits:
        yield f"The fit missed some data: {some(claims.misfits, 4, '; ')}."


def _model(network: Network, run: RunView) -> tuple[str, str]:
    """The model's name, and the words for its credit and format."""
    source = network.source or ModelSource(b"")
    name = source.file.name if isinstance(source.file, Path) else "a model"
    credit = run.credits.get(source.sha256, "")
    about = ["; ".join(cited_in(credit)) or credit]
    about += [
        f"{network.dialect} format, {cite}"
        for start, cite in FORMATS.items()
        if network.dialect.startswith(start)
    ]
    return name, "; ".join(filter(None, about))


def _parameters(prior: Prior) -> str:
    free = prior.table().query("sd > 0")
    own, shared = (free[(free["enzyme"] != "") == named] for named in (True, False))
    counts = own["kind"].value_counts(sort=False)
    parts = [
        f"the {listing(KINDS.get(str(kind), str(kind)) for kind in kinds.index)} of {n:,} enzymes"
        for n, kinds in counts.groupby(counts, sort=False)
    ]
    if len(shared):
        parts.append(f"{len(shared)} more ({some(shared['kind'], 30, '; ')})")
    return f"{len(free):,} parameters: {', and '.join(parts)}"


def _prior(study: Study, run: RunView) -> Iterator[str]:
    measured = f", with a measured melting temperature for {len(study.measured_tm):,} enzymes"
    yield f"Their priors were normal, within Topt < Tm{measured * bool(study.measured_tm)}."
    typical = run.prior.table().query("sd > 0").groupby("kind")[["mean", "sd"]].median()
    centres = [
        f"{mean - ZERO_CELSIUS:.1f} ± {sd:.1f} °C for {kind}"
        for kind, mean, sd in typical.itertuples()
        if kind in ("Tm", "Topt")
    ]
    if centres:
        yield f"The median enzyme's own prior was {listing(centres)}."
    models = {d.network.source.sha256 for d in study.datasets if d.network.source}
    credits = [credit for checksum, credit in run.credits.items() if checksum not in models]
    data = cited_in(" ".join(dataset.credit for dataset in study.datasets))
    if cited := [name for name in cited_in(" ".join([*credits, *study.notes])) if name not in data]:
        yield f"The study's input tables draw on {listing(cited)}."
    if run.settings["permute_prior"] is not None:
        yield "As a control, the priors were shuffled among the enzymes."


def _strains(study: Study) -> Iterator[str]:
    if len(study.strains) < 2:
        return
    reference, *others = study.strains
    yield (
        f"Each other strain ({listing(strain.name for strain in others)}) shared the parameters "
        f"and any discrepancy of {reference.name}, and could differ in the stability, optima and "
        "rates of all enzymes and in maintenance, as far as those were fitted. Each such change "
        "was a cubic function of a normal score, which favours few changes. A difference was "
        "called clear where zero lay outside a simultaneous 90% band."
    )
    for strain in study.strains:
        known = [f"lacked {listing(strain.knockouts)}"] if strain.knockouts else []
        known += [f"had changes of its own in {listing(strain.genes)}"] if strain.genes else []
        if known:
            yield f"Strain {strain.name} {', and '.join(known)}."


def _dataset(dataset: Dataset) -> str:
    seen = [one for one in dataset.observations if one.origin != ASSUMED_YIELD]
    quantities = dict.fromkeys(
        "enzyme abundance"
        if isinstance(dataset.observables.get(one.observable), Abundance)
        else one.observable
        for one in seen
    )
    celsius = pd.Series([one.condition.celsius for one in seen])
    ends = " to ".join(dict.fromkeys(f"{end:g}" for end in (celsius.min(), celsius.max())))
    media = f" on {len(dataset.media)} media" * (len(dataset.media) > 1)
    what = listing(quantities) if len(quantities) <= MOST_QUANTITIES else some(quantities, 5)
    about = [f"dataset {dataset.name}", dataset.credit]
    about += [f"{len(dataset.held_out)} more were held out"] * bool(dataset.held_out)
    about += ["with an assumed yield"] * (len(seen) < len(dataset.observations))
    return (
        f"{len(seen):,} {'simulated' if dataset.synthetic else 'measured'} values of "
        f"{what} in {dataset.kind} cultures{media} at {ends} °C "
        f"({'; '.join(filter(None, about))})"
    )
