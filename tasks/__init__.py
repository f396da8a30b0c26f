"""Luigi tasks: parameters, requirements and outputs. Run them with `luigi --module tasks`."""

from tasks import analyses, command, compare_runs, enzymes, evaluate, formulations, inference, paper, studies, turnover, turnover_proteome  # noqa: F401  (importing registers the tasks)

command.install()
