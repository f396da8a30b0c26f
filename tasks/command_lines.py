"""The commands that reports show their readers."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict

from catalog.runs.manifest import TOY
from catalog.runs.run import Run
from etcmodel.evaluation.settings import Settings
from etcmodel.inference.choice import METHODS
from etcmodel.report.run_view import Commands


def commands_for(run: Run, others: Sequence[Run]) -> Commands:
    """`others` are the runs to compare it with. Without any, another seed is run first."""
    folders, lines = [str(each.folder) for each in (run, *others)], []
    if not others:
        seed = run.settings.seed + 1
        folders.append(f"{run.folder}-seed{seed}")
        lines.append(_inference(run, seed=seed, run_dir=folders[1]))
    lines.append(_luigi("CompareRuns", runs=",".join(folders)))
    rescue = _luigi("Rescue", run_dir=run.folder, temperature="CELSIUS")
    questions = (_luigi(task, run_dir=run.folder) for task in ("ExportModel", "CrossValidate"))
    return Commands(_inference(run, run_dir=run.folder), "\n".join(lines), rescue, *questions)


def _inference(run: Run, **changes: object) -> str:
    """The command that makes this run, without the options that are at their defaults."""
    method, options, defaults = (
        METHODS[run.settings.method],
        asdict(run.settings),
        asdict(Settings()),
    )
    options |= options.pop("options")
    options["datasets"] = ",".join(run.settings.datasets) or None
    options["generations"] = max(run.generation, method.generations if run.ended else 0)
    if run.settings.study != TOY:
        defaults |= {**method.defaults(), "generations": method.generations}
    given = {k: v for k, v in (options | changes).items() if v not in (None, defaults.get(k))}
    return _luigi("RunInference", **given)


def _luigi(task: str, **options: object) -> str:
    words = ["luigi", "--module", "tasks", task]
    for name, value in options.items():
        words += ["--" + name.replace("_", "-"), str(value)]
    return shlex.join(words)
