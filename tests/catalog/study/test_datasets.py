import pytest

from etcmodel.network.plain import fastest_fluxes
from tests.study_files import small_study

HEAD = 'model = "model.json"\n'


def test_a_dataset_has_its_own_medium_and_knockouts(tmp_path):
    own = 'medium = { oxygen = 0, glucose = 5 }\nknockouts = ["FBA1"]\nmaintenance = 2'
    study = small_study(tmp_path, "medium = { glucose = 1 }", own)
    network = study.datasets[0].network
    flux = dict(zip(network.reactions, fastest_fluxes(network), strict=True))
    assert (flux["EX_o2"], flux["FBA"], flux["EX_glc"]) == pytest.approx((0, 0, -5))
    assert study.datasets[0].maintenance.flux(45) == 2


def test_maintenance_is_the_files_unless_stated(tmp_path):
    (dataset,) = small_study(tmp_path).datasets
    assert dataset.maintenance is None
    assert dataset.network.lower[dataset.network.column("NGAM")] == 0.7


@pytest.mark.parametrize("oxygen", ["r_1992", "r_1992_REV", "oxygen"])
def test_a_limit_on_a_split_exchange_holds_net_uptake(data_dir, tmp_path, oxygen):
    head = 'model = "public:models/ecYeast7_v1.0_batch.mat"\nprior = { best_celsius = 30 }\n'
    study = small_study(tmp_path, f'medium = {{ {oxygen} = 1 }}\npanel.o2 = "r_1992"', head=head)
    network = study.datasets[0].network
    flux = fastest_fluxes(network)
    net = sum(weight * flux[network.column(r)] for r, weight in study.panel["o2"].items())
    assert net == pytest.approx(-1)


def test_a_knockout_by_the_priors_gene_name(tmp_path):
    (tmp_path / "prior.csv").write_text("enzyme,gene,Tm\nFBA1,aldA,320\n")
    head = HEAD + 'prior = { table = "prior.csv", best_celsius = 30 }\n'
    network = small_study(tmp_path, 'knockouts = ["aldA"]', head=head).datasets[0].network
    assert network.upper[network.column("FBA")] == 0
