import pandas as pd
import pytest

from etcmodel.turnover.proteome.comparison import compare, errors


def test_only_genes_that_every_vector_expresses_are_compared():
    rows = {"a": [1.0, 10.0, 5.0, 5.0], "b": [1.0, 1.0, 0.0, 5.0]}
    table = pd.DataFrame(rows, list("wxyz")).rename_axis("gene").reset_index()
    predicted = table.melt("gene", var_name="vector", value_name="predicted").assign(
        condition="c", growth=1.0
    )
    measured = pd.DataFrame({"c": [3.0, 30.0, 1.0, 1.0]}, list("wxyz"))
    found = errors(compare(predicted, measured, {"z"}, scale_first=False))
    assert (
        found["genes"].tolist() == [2, 2]
        and found["rmse"][0] == pytest.approx(0)
        and found["rmse"][1] > 0.5
    )
