"""Store the runs of a release, as its users would have them. Never remake a release's folder.

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/released/make.py tests/released/VERSION

The folder's `studies` and `commands.json` say what to run. The runs go to its `checkpoints`, with
the folder's own path replaced by /project, and what they gave goes to `expected.json`.
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import catalog
from catalog.enzyme_answers import ensemble_of
from catalog.runs.manifest import FORMAT
from catalog.study.sources import built_in_studies
from etcmodel.analysis.what_if import Scenario, what_if

KEPT_FIGURES = ("dendrogram", "growth-curve")  # the others, and the report, are left out for size


def described(folder):
    run = catalog.open_run(folder)
    answer = what_if(ensemble_of(run), Scenario(), celsius=[25, 38])
    return {
        "generation": run.generation,
        "sd": run.observations["sd"].tolist(),
        "r2": run.scores["r2"].tolist(),
        "evaluated": len(run.evaluated),
        "sum_of_particles": run.take(run.evaluated.index).sum(),
        "median_growth": answer["after_median"].tolist(),
    }


def built_in(name):
    study = catalog.load_study(name)
    return {
        "inputs": study.inputs,
        "parameters": len(study.prior.names),
        "observations": len(study.observations),
        "sum_observed": study.observations["observed"].sum(),
    }


def main(project):
    os.chdir(project)
    commands = json.loads(Path("commands.json").read_text())
    for name, (tasks, options) in commands.items():
        where = ["--run-dir", f"checkpoints/{name}", "--processes", "1", "--local-scheduler"]
        command = ["luigi", "--module", "tasks", *shlex.split(f"{tasks} {options}"), *where]
        subprocess.run(command, check=True)
    expected = {name: described(f"checkpoints/{name}") for name in commands}
    Path("expected.json").write_text(json.dumps(expected) + "\n")
    if FORMAT == 1:  # later formats record a built-in study themselves
        studies = {name: built_in(name) for name in built_in_studies()}
        Path("built-in.json").write_text(json.dumps(studies, indent=1) + "\n")
    for path in project.glob("checkpoints/**/*"):
        if path.suffix == ".lock":
            path.write_text("")
        elif path.name == "run.json":
            path.write_text(path.read_text().replace(str(project), "/project"))
        elif path.suffix in (".html", ".svg") and path.stem not in KEPT_FIGURES:
            path.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
