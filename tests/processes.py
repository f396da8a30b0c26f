"""What only a fresh process can show."""

import subprocess
import sys


def modules_after(code, *arguments):
    """The modules that a new interpreter has loaded once it has run this code."""
    command = sys.executable, "-c", f"import sys\n{code}\nprint(*sys.modules)", *arguments
    return set(subprocess.check_output(command, text=True).split())
