"""What is timed. A command is a task with its options, or Python code."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Row:
    label: str
    command: str
    sizes: dict[str, Any] = field(default_factory=dict)  # fields of the Case
    axis: str = ""  # the size that grows
    empty_cache: bool = False
    repeated: bool = False  # time the command's second run
    only: str = ""  # the one study that it is timed on


STUDY = "--study {study} --run-dir {new}"
SEARCH = "Search {search} --run-dir {new}"
INFERENCE = "RunInference {search} --run-dir {new}"
NEW_STUDY = "NewStudy --model {model} --growth {growth} --into {new}"
CHECK = "CheckStudy --study {study}"
EVALUATE = f"EvaluateParticles {STUDY} --particles {{parquet}}"
EVALUATE_CSV = f"EvaluateParticles {STUDY} --particles {{csv}}"
ANALYSE = "AnalyseRun --run-dir {run}"
COMPARE = "CompareRuns --runs {stored_runs} --run-dir {new}"
FORMULATIONS = f"CompareFormulations {STUDY} --samples 2 --solvers highs --engines reduced"
PAPER = f"{STUDY} --scale 0.002 --population 8 --children 4 --toy-generations 5"

LOAD = "import catalog, etcmodel, numpy as np\nstudy = catalog.load_study('{study}')\n"
DRAW = LOAD + "draws = study.frame(study.prior.draw(np.random.default_rng({seed}), {particles}))\n"
EVALUATOR = DRAW + "evaluator = etcmodel.Evaluator(study)\n"
SCORE = EVALUATOR + "evaluator.evaluate(draws).predictions"
DERIVE = EVALUATOR + "evaluator.evaluate(draws, derivatives=True).derivatives"
POOL = DRAW + "with etcmodel.Evaluator(study, processes=2) as pool: pool.evaluate(draws).scores"
CULTURE = """from etcmodel.evaluation.culture import Culture
from etcmodel.study import Condition
culture, mean = Culture(study, study.datasets[0]), study.prior.mean
conditions = [Condition(celsius=t) for t in [{celsius_list}]]
burdens = culture.log_burdens(mean, conditions)
[s.state and s.state.fluxes() for s in culture.simulate(conditions, burdens, culture.pool(mean))]"""
INFER = """from etcmodel.inference.search import infer
infer(etcmodel.Evaluator(study), seed={seed}, population={population}, generations={generations})"""
READ_MODEL = "import etcmodel; etcmodel.read_model('{model}').max_growth()"
MEDIUM = """from etcmodel.network.medium import describe, with_knockouts, with_medium
network = study.datasets[0].network
describe(with_knockouts(with_medium(network, dict(oxygen=2)), [network.enzymes[0].id]))"""
OPEN_RUN = """import catalog
run = catalog.open_run('{stored}')
run.particles, run.scores, run.take(run.evaluated.nlargest(10, 'r2').index)
for chunk in run.chunks(): pass"""
FVA = "from etcmodel.analysis.fva import flux_variability; flux_variability(study, draws)"
ENSEMBLE = """import catalog
from catalog.enzyme_answers import ensemble_of
from etcmodel.analysis.{0} import *
ensemble = ensemble_of(catalog.open_run('{{stored}}'))
{1}"""
ONE = {"particles": 1}
TOY = {"base": "toy", "method": "crowding-de", "population": 128, "generations": 200}

ON_EACH_STUDY = {
    "Start-up": [
        Row("`--help`", "RunInference --help", only="demo"),
        Row("`RunInference`, repeated", INFERENCE, repeated=True),
        Row("`load_study` to a first result", SCORE, ONE),
        Row("The same with an empty cache", SCORE, ONE, empty_cache=True),
        Row("`NewStudy` with an empty cache", NEW_STUDY, empty_cache=True),
    ],
    "Tasks": [
        Row("`CheckStudy`", CHECK),
        Row("`FetchData`, files present", "FetchData --study {study}"),
        Row("`EvaluateParticles`", EVALUATE),
        Row("`Search`", SEARCH),
        Row("`RunInference`", INFERENCE),
        *(
            Row(f"`{task}`", f"{task} --run-dir {{run}}")
            for task in (
                "AnalyseRun",
                "PredictMeasurements",
                "FluxVariability",
                "OrdinateParticles",
                "ClusterParticles",
                "AnalyseEnzymes",
                "Rescue",
            )
        ),
        Row("`WhatIf`", "WhatIf --run-dir {run} --medium oxygen=2"),
        Row("`CrossValidate`", "CrossValidate --run-dir {run}", only="demo yeast"),
        Row("`CompareRuns`", COMPARE),
        Row("`CompareFormulations`, reduced engine", FORMULATIONS, only="demo yeast"),
        Row("`PlanPaper`", f"PlanPaper {STUDY}"),
    ],
    "Python": [
        Row("`evaluate`", SCORE),
        Row("`evaluate`, two processes", POOL),
        Row("`evaluate` with derivatives", DERIVE, {"particles": 10}),
        Row("`Culture.simulate`", LOAD + CULTURE),
        Row("`infer`", LOAD + INFER, {"population": 8}),
        Row("`open_run`", OPEN_RUN),
        Row("`read_model`, `max_growth`", READ_MODEL),
        Row("`with_medium`, `with_knockouts`, `describe`", LOAD + MEDIUM),
        Row("`to_reframed`", EVALUATOR + "evaluator.to_reframed(draws.iloc[0], celsius=30)", ONE),
        Row("`flux_variability`", DRAW + FVA, ONE),
        Row("`answer`", ENSEMBLE.format("answers", "answer(ensemble)")),
        Row("`rescue`", ENSEMBLE.format("rescue", "rescue(ensemble)")),
        Row("`what_if`", ENSEMBLE.format("what_if", "what_if(ensemble, Scenario())")),
    ],
}

ONCE = [
    Row("`RunInference` with no options: the demo", "RunInference --run-dir {new}"),
    Row("`PaperRuns` on the demo, a trial", f"PaperRuns {PAPER}"),
    Row("`ReproducePaper` on the demo, a trial", f"ReproducePaper {PAPER}"),
    Row("`LearnTurnover` with an empty cache", "LearnTurnover --run-dir {new}", empty_cache=True),
    Row(
        "`PredictProteome --method moment`", "PredictProteome --run-dir {new} --turnover kappmax-ml"
    ),
    Row(
        "`PredictProteome --method me`",
        "PredictProteome --run-dir {new} --turnover kappmax-ml --method me",
    ),
]

YEAST, TABLES, TILED = {"base": "yeast"}, {"base": "tables"}, {"base": "tiled"}
LEARN = (
    "LearnTurnover --run-dir {new} --labels {kcats} --environments 0 --repeats 1 --permutations 25"
)
GROWING = [
    Row("`EvaluateParticles`, demo", EVALUATE, {"particles": 200}, "particles"),
    Row("`EvaluateParticles`, yeast, CSV", EVALUATE_CSV, YEAST, "particles"),
    Row("`evaluate` with derivatives, yeast", DERIVE, YEAST | {"particles": 10}, "particles"),
    Row("`RunInference`, demo", INFERENCE, {"population": 128, "generations": 1}, "population"),
    Row("`Search` by `crowding-de`, toy", SEARCH, TOY, "population"),
    Row("`RunInference` by `crowding-de`, toy", INFERENCE, TOY, "generations"),
    Row("`RunInference`, one dataset", INFERENCE, TABLES, "temperatures"),
    Row("`CheckStudy`, one dataset", CHECK, TABLES | {"replicates": 1000}, "replicates"),
    Row("`RunInference`, demo's model", INFERENCE, TABLES | {"datasets": 3}, "datasets"),
    Row("`read_model`, `max_growth`, eciML1515", READ_MODEL, TILED, "tiles"),
    Row("`NewStudy`, eciML1515, empty cache", NEW_STUDY, TILED, "tiles", empty_cache=True),
    Row("`RunInference`, eciML1515", INFERENCE, TILED | {"population": 4}, "tiles"),
    Row("`CompareRuns`, demo", COMPARE, {}, "runs"),
    Row(
        "`FluxVariability`, demo",
        "FluxVariability --run-dir {run} --samples {samples}",
        {"population": 200, "generations": 1},
        "samples",
    ),
    Row(
        "`FluxVariability`, yeast",
        "FluxVariability --run-dir {run} --samples 2 --reactions {reaction_ids}",
        YEAST,
        "reactions",
    ),
    Row(
        "`WhatIf`, yeast",
        "WhatIf --run-dir {run} --medium oxygen=2 --temperatures {celsius_list}",
        YEAST,
        "temperatures",
    ),
    Row("`LearnTurnover`, a trial", LEARN, {}, "labels"),
    Row(
        "Turnover features, empty cache",
        "BuildFeatures --run-dir {new} --environments {environments}",
        {"environments": 500},
        "environments",
        empty_cache=True,
    ),
]
