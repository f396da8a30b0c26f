import numpy as np
import pandas as pd

from etcmodel.turnover.learning.training import ENOUGH_LABELS, training_table


def test_few_own_labels_join_the_published_ones_and_many_replace_them():
    def labels(count):
        names = [f"R{i}" for i in range(count)]
        rows = pd.DataFrame({"direction": names, "enzyme": names, "label": np.arange(count)})
        return pd.concat([rows.assign(target=target) for target in ("kappmax", "kcat")])

    def sizes(count, same_model):
        table = training_table(labels(100), labels(count), [], same_model).query("target == 'kcat'")
        return len(table), table["own"].sum(), table["direction"].nunique()

    assert sizes(3, True) == (100, 100, 100) and sizes(3, False) == (103, 3, 103)
    assert sizes(ENOUGH_LABELS, False) == (ENOUGH_LABELS,) * 3
