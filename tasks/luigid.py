"""Start Luigi's central scheduler on loopback, where this user's runs will find it."""

import argparse
import logging
import socket

import luigi.server
from luigi.scheduler import Scheduler

from catalog.storage.files import write_text
from solvers.errors import EtcflowError
from tasks.scheduler import DEFAULT_PORT, port_file
from tasks.task import say

LOOPBACK = "127.0.0.1"  # luigid has no authentication


class _Stateless(Scheduler):
    """Luigi would pickle its state. Runs keep their own, and tell a new scheduler about it."""

    def load(self) -> None:
        pass

    def dump(self) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(prog="scheduler", description=__doc__)
    parser.add_argument(
        "--port", type=int, default=DEFAULT_PORT, help="default: %(default)s; 0 picks a free one"
    )
    port = parser.parse_args().port
    try:
        with socket.create_server((LOOPBACK, port)) as trial:
            port = trial.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise SystemExit(f"error: cannot start on port {port}: {error}. Try --port 0") from error
    try:
        write_text(port_file(), f"{port}\n")
    except (EtcflowError, RuntimeError):  # the user has no home folder, or cannot write in it
        say(f"The port cannot be noted in your home folder: give runs --scheduler-port {port}")
    logging.basicConfig(level=logging.WARNING)
    say(f"The scheduler's page is at http://{LOOPBACK}:{port}. Ctrl-C stops it; runs carry on.")
    luigi.server.run(api_port=port, address=LOOPBACK, scheduler=_Stateless())


if __name__ == "__main__":
    main()
