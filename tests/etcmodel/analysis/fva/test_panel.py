from dataclasses import replace

from etcmodel.analysis.fva.panel import panel_fluxes
from etcmodel.network.names import resolve


def test_net_fluxes_sum_directions_and_isozymes(yeast):
    network = yeast.datasets[0].network
    plain, net = (panel_fluxes(yeast, ["FBA"], net)["aerobic"]["FBA"] for net in (False, True))
    assert plain == {"r_0450No1": 1}
    assert net == resolve(network, "r_0450")
    assert sorted(set(net.values())) == [-1, 1]
    assert list(panel_fluxes(yeast, ["all"], False)["aerobic"]) == list(network.reactions)
    assert panel_fluxes(yeast, ["all"], True)["aerobic"]["r_0450"] == net


def test_a_study_without_a_panel_gets_its_supplies(demo):
    found = panel_fluxes(replace(demo, panel={}), (), False)
    assert list(found["aerobic"]) == ["glucose uptake", "oxygen uptake", "growth"]
    assert list(found["anaerobic"]) == ["glucose uptake", "growth"]
