import os
from functools import partial

import pytest

from etcmodel.evaluation.executors import available_cores


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_the_cores_are_those_of_the_affinity_mask(request):
    allowed = os.sched_getaffinity(0)
    request.addfinalizer(partial(os.sched_setaffinity, 0, allowed))
    os.sched_setaffinity(0, {min(allowed)})
    assert available_cores() == 1
