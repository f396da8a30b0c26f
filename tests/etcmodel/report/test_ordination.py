import numpy as np
import pandas as pd

from etcmodel.report.ordination import branches


def test_a_branch_takes_its_runs_colour_until_it_is_mixed():
    leaves = pd.DataFrame(
        {"run": list("aaba"), "position": [0, 1, 2, 3], "height": [1, 2, 5, np.nan]}
    )
    lines = branches(leaves.sample(frac=1, random_state=0))
    feet = {run: sorted(line[0] for line in drawn) for run, drawn in lines.items()}
    assert feet == {"a": [(0, 0), (0.5, 1), (1, 0), (3, 0)], "b": [(2, 0)], None: [(1.25, 2)]}
