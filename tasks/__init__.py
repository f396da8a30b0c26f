"""Luigi tasks: parameters, requirements and outputs. Run them with `luigi --module tasks`."""

from tasks import command

command.install()
