from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from etcmodel.analysis.enzymes.limiting import limiting_enzymes
from etcmodel.analysis.enzymes.scan import scan_growth
from etcmodel.network.medium import with_medium
from tests.ensembles import (
    ensemble,
    near_truth,
    predict,
    with_network,
)


def test_control_coefficients_match_finite_differences(demo):
    table = limiting_enzymes(scan_growth(ensemble(demo, 1)))
    rows = table.query("dataset == 'aerobic' and temperature == 38").set_index("enzyme")
    network, truth = demo.dataset("aerobic").network, near_truth(demo, 1)
    base, expected = predict(demo, truth, [38]).item(), {}
    for e, enzyme in enumerate(network.enzymes):
        scale = sp.diags_array(1 - 1e-5 * (np.arange(len(network.enzymes)) == e))
        faster = with_network(demo, "aerobic", replace(network, demand=scale @ network.demand))
        expected[enzyme.id] = (predict(faster, truth, [38]).item() / base - 1) / 1e-5
    expected = pd.Series(expected)
    np.testing.assert_allclose(
        rows["control_median"].reindex(expected.index).fillna(0), expected, atol=1e-4
    )
    assert rows.index[0] == expected.idxmax()
    assert set(rows.index[rows["top_five"] == 1]) == set(expected.nlargest(5).index)
    assert rows["share"].sum() == pytest.approx(1)


def test_no_enzyme_limits_where_uptake_does(demo):
    starved = with_medium(demo.dataset("aerobic").network, {"glucose": 1})
    table = limiting_enzymes(scan_growth(ensemble(with_network(demo, "aerobic", starved), 2)))
    assert set(table["temperature"]) == {14}  # only the cold makes protein scarcer than glucose
