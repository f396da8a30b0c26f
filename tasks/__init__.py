"""Luigi tasks: parameters, requirements and outputs. Run them with `luigi --module tasks`."""

from tasks import analyses, command, evaluate, inference, studies  # noqa: F401  (importing registers the tasks)

command.install()
