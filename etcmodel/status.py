"""How the solve of one condition ended."""

from enum import IntEnum


class Status(IntEnum):
    """How a condition ended. Runs store these numbers."""

    OPTIMAL = 0
    NO_GROWTH = 1  # the pool cannot pay for maintenance and growth; predicts zeros
    WASHOUT = 2  # the dilution rate is out of reach; predicts zeros
    SHORTFALL = 3  # soft-target only: the nearest state to a dilution rate out of reach
    INFEASIBLE = 4  # a forced flux cannot be met; predicts zeros
    FAILED = 5  # the solver gave no checked answer; predicts NaN

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


DEAD = (Status.NO_GROWTH, Status.WASHOUT, Status.INFEASIBLE)
