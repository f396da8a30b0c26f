"""Luigi tasks: parameters, requirements and outputs. Run them with `luigi --module tasks`."""

from tasks import (  # noqa: F401  (importing registers the tasks)
    analyses,
    command,
    compare_runs,
    enzymes,
    evaluate,
    export,
    formulations,
    inference,
    paper,
    production,
    proteome,
    studies,
    turnover,
    validation,
)

command.install()
