"""Luigi tasks: parameters, requirements and outputs. Run them with `luigi --module tasks`."""

from tasks import analyses, command, enzymes, evaluate, formulations, inference, studies, turnover, turnover_proteome  # noqa: F401  (importing registers the tasks)

command.install()
