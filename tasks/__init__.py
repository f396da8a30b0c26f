"""Luigi tasks: parameters, requirements and outputs. Run them with `luigi --module tasks`."""

from tasks import (  # noqa: F401  (importing registers the tasks)
    analyses,
    command,
    compare_runs,
    enzymes,
    evaluate,
    formulations,
    inference,
    paper,
    studies,
    turnover,
    turnover_proteome,
)

command.install()
