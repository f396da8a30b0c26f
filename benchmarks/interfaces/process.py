"""What one command costs."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

LUIGI = (sys.executable, "-m", "luigi", "--module", "tasks")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # the workers' included
    megabytes: float  # the peak of the largest process


def measure(
    command: Sequence[str], folder: Path | None = None, variables: Mapping[str, str] | None = None
) -> Cost:
    """A process inherits its parent's peak memory, so this small file starts the command."""
    done = subprocess.run(
        [sys.executable, "-I", __file__, *command],
        cwd=folder,
        env={**os.environ, **(variables or {})},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)}\n{done.stderr}")
    return Cost(*json.loads(done.stdout))


if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=sys.stderr).pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(json.dumps([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak]))
    sys.exit(status != 0)
