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
COMPARE = "CompareRuns --runs {stored_runs} --run-dir {new}"
FORMULATIONS = f"CompareFormulations {STUDY} --samples 2 --solvers highs --engines reduced"
PAPER = f"{STUDY} --scale 0.002 --population 8 --children 4 --toy-generations 5"

LOAD = "import etcflow, numpy as np\nstudy = etcflow.load_study('{study}')\n"
DRAW = LOAD + "draws = study.frame(study.prior.draw(np.random.default_rng({seed}), {particles}))\n"
SCORE = DRAW + "etcflow.Evaluator(study).evaluate(draws)"
DERIVE = DRAW + "etcflow.Evaluator(study).evaluate(draws, derivatives=True)"
FIT = "etcflow.fit(study, seed={seed}, population={population}, generations={generations})"
READ_MODEL = "import etcflow; etcflow.read_model('{model}').max_growth()"
OPEN = "import etcflow\nfit = etcflow.open_run('{stored}')\n"
WHAT_IF = "WhatIf --run-dir {run} --medium oxygen=2"
PRODUCE = "Produce --run-dir {run} --product pyruvate --medium glucose=5"
ONE = {"particles": 1}
TOY = {"base": "toy", "method": "crowding-de", "population": 128, "generations": 200}

ON_EACH_STUDY = {
    "Start-up": [
        Row("`--help`", "RunInference --help", only="demo"),
        Row("`RunInference`, repeated", INFERENCE, repeated=True),
        Row("`NewStudy` with an empty cache", NEW_STUDY, empty_cache=True),
    ],
    "Tasks": [
        Row("`CheckStudy`", CHECK),
        Row("`FetchData`, files present", "FetchData --study {study}", only="yeast"),
        Row("`EvaluateParticles`", EVALUATE),
        Row("`Search`", SEARCH),
        Row("`RunInference`", INFERENCE),
        *(
            Row(f"`{task}`", f"{task} --run-dir {{run}}")
            for task in (
                "FluxVariability",
                "AnalyseEnzymes",
                "Rescue",
                "ExportModel",
            )
        ),
        Row("`WhatIf`", WHAT_IF),
        Row("`Produce`", PRODUCE),
        Row("`CrossValidate`", "CrossValidate --run-dir {run}", only="demo yeast"),
        Row("`CompareRuns`", COMPARE),
        Row("`CompareFormulations`, reduced engine", FORMULATIONS, only="demo yeast"),
        Row("`PlanPaper`", f"PlanPaper {STUDY}"),
    ],
    "Python": [
        Row("`read_model`, `max_growth`", READ_MODEL),
        Row("`check`", LOAD + "etcflow.check(study)"),
        Row("`evaluate`", SCORE),
        Row("`evaluate` with derivatives", DERIVE, {"particles": 10}),
        Row("`fit`", LOAD + FIT),
        *(
            Row(f"`{call.partition('(')[0]}`", f"{OPEN}fit.{call}")
            for call in (
                "predict([25, 30])",
                "limits()",
                "what_if(medium='oxygen=2')",
                "produce('pyruvate', medium='glucose=5')",
                "rescue()",
                "flux_variability()",
                "plot()",
                "to_cobra()",
            )
        ),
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
OWN = {"base": "own"}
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
    Row("`RunInference`, demo's model", INFERENCE, OWN | {"strains": 2}, "strains"),
    Row("`RunInference`, demo's model", INFERENCE, OWN | {"media": 4}, "media"),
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
    Row("`WhatIf`, yeast", WHAT_IF + " --temperatures {celsius_list}", YEAST, "temperatures"),
    Row("`Produce`, yeast", PRODUCE + " --temperatures {celsius_list}", YEAST, "temperatures"),
    Row("`Produce`, demo", PRODUCE, {"population": 12, "generations": 1}, "population"),
    Row("`LearnTurnover`, a trial", LEARN, {}, "labels"),
    Row(
        "Turnover features, empty cache",
        "BuildFeatures --run-dir {new} --environments {environments}",
        {"environments": 500},
        "environments",
        empty_cache=True,
    ),
]
