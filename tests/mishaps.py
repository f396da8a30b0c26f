"""Faults to inject into real files and the real kernel."""

import math
import os
from types import SimpleNamespace

from solvers.kernel import UNPROVED, Kernel


def flip_a_bit(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


def fail_writes(monkeypatch, code):
    """Return a disk that takes `writes_left` more files, and then fails with this errno."""
    disk, rename = SimpleNamespace(writes_left=math.inf), os.replace

    def rename_while_able(*paths):
        if not disk.writes_left:
            raise OSError(code, os.strerror(code))
        disk.writes_left -= 1
        rename(*paths)

    monkeypatch.setattr(os, "replace", rename_while_able)
    return disk


def leave_unproved(monkeypatch, conditions, calls=math.inf):
    """The kernel proves nothing of these conditions in so many calls. Return those it spoiled."""
    honest, spoiled = Kernel.solve, []

    def solve(*arguments):
        answers = honest(*arguments)
        if len(spoiled) < calls:
            spoiled.append(answers)
            answers.verdicts[conditions], answers.values[conditions] = UNPROVED, 0.0
        return answers

    monkeypatch.setattr(Kernel, "solve", solve)
    return spoiled
