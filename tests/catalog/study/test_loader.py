import shutil
from dataclasses import fields

import numpy as np
import pytest
import scipy.sparse as sp

import catalog
from catalog.study.models import load_model
from etcmodel import Evaluator, read_model
from etcmodel.network.plain import fastest_fluxes
from etcmodel.thermal import ZERO_CELSIUS, Thermal
from solvers.errors import EtcflowError
from tests.study_files import DEMO, edit, small_study, write_study

HEAD = 'model = "model.json"\n'
FBA1 = next(line for line in (DEMO / "prior.csv").read_text().splitlines() if "FBA1" in line)


def test_unknown_names_and_missing_files(tmp_path):
    with pytest.raises(EtcflowError, match="unknown study 'yest': choose from demo, ecoli"):
        catalog.load_study("yest")
    with pytest.raises(EtcflowError, match=r"none\.toml does not exist"):
        catalog.load_study(tmp_path / "none.toml")
    path = write_study(tmp_path)
    (tmp_path / "d.csv").unlink()
    with pytest.raises(EtcflowError, match=r"datasets\.d\.table: the file .*d\.csv does not exist"):
        catalog.study_inputs(path)


@pytest.mark.parametrize(
    ("top", "dataset", "message"),
    [
        ("saturaton = 1", "", "saturaton: unknown key 'saturaton': did you mean 'saturation'"),
        ("", "heldout = [20]", r"datasets\.d\.heldout: .*did you mean 'held_out'"),
        ("maintenance = { base = 1, stp = 1 }", "", "unknown key 'stp': choose from reaction"),
        ('pool = "0.1"', "", "pool: should be a valid number, but is '0.1'"),
        ("pool = nan", "", "pool: should be a finite number"),
        ("medium = { glucose = -10 }", "", "medium.glucose: should be greater than or equal to 0"),
        ("medium = { glucose = nan }", "", "medium.glucose"),
        ("bounds = { NGAM = [nan, 1] }", "", "bounds.NGAM"),
        ("bounds = { NGAM = [2, 1] }", "", "lower bound of NGAM is above"),
        ("medium = { glucose = 1, EX_glc = 2 }", "", "are one exchange"),
        ("", "dilution = 0.1", 'need kind = "chemostat"'),
        ("pool = 0,1", "", r"not a TOML file.*line 3"),
    ],
)
def test_a_slip_in_the_study_file_is_named(tmp_path, top, dataset, message):
    with pytest.raises(EtcflowError, match=message):
        small_study(tmp_path, top, dataset)


def test_all_problems_come_at_once(tmp_path):
    edit(tmp_path, "prior.csv", "FBA1", "FBA9")
    top = 'medium = { glucos = 1 }\npanel = { x = "PDHH" }'
    with pytest.raises(EtcflowError) as error:
        small_study(tmp_path, top, 'knockouts = ["ZWF11"]', table="temperature,growth\n30,fast")
    lines = str(error.value).splitlines()
    wanted = ["row 7: unknown enzyme 'FBA9': did you mean 'FBA1'", "medium: unknown exchange"]
    wanted += ["datasets.d.knockouts: unknown", "d.csv, row 2", "panel.x: unknown reaction"]
    assert len(lines) == len(wanted)
    assert all(part in line for part, line in zip(wanted, lines, strict=True))


def test_inputs_follow_content_not_place(tmp_path):
    (tmp_path / "a").mkdir()
    study = small_study(tmp_path / "a")
    moved = shutil.move(tmp_path / "a", tmp_path / "b")
    assert catalog.study_inputs(moved) == study.inputs
    assert set(study.inputs) == {"study.toml", "model.json", "prior.csv", "d.csv"}
    edit(moved, "d.csv", "0.33", "0.34")
    assert dict(catalog.study_inputs(moved).items() - study.inputs.items()).keys() == {"d.csv"}


def test_an_edited_model_is_read_again(tmp_path):
    assert small_study(tmp_path).datasets[0].network.pool == 0.08
    edit(tmp_path, "model.json", '"upper_bound": 0.08', '"upper_bound": 0.09')
    assert small_study(tmp_path).datasets[0].network.pool == 0.09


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


def test_saturation_is_fixed_or_fitted(tmp_path):
    fixed = small_study(tmp_path, "saturation = 0.5")
    fitted = small_study(tmp_path, "saturation = { mean = 0.5, sd = 0.1 }")
    assert fitted.prior.names == (*fixed.prior.names, "saturation")
    one, other = (Evaluator(s).run(s.prior.mean[None]).predicted for s in (fixed, fitted))
    np.testing.assert_allclose(one, other)


def test_extending_a_built_in_study(tmp_path, demo):
    keys = 'observables = { aldolase = "FBA" }'
    table = "temperature,aldolase\n30,9\n35,8"
    (tmp_path / "prior.csv").write_text("not the demo's")
    study = small_study(tmp_path, dataset=keys, table=table, head='extends = "demo"\n')
    assert [d.name for d in study.datasets] == ["aerobic", "anaerobic", "chemostat", "d"]
    assert study.dataset("d").observables == {"aldolase": {"FBA": 1.0}}
    np.testing.assert_array_equal(study.prior.mean, demo.prior.mean)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (f"{FBA1}\n{FBA1}", "rows 7, 8: FBA1 is repeated"),
        ("", "no prior Tm for FBA1.*best_celsius"),
        (FBA1.replace("322.0", ""), "no prior Tm for FBA1"),
        (FBA1.replace("322.0", "49"), "row 7, 'Tm': '49' looks like Celsius"),
        (FBA1.replace("1500", "0"), "row 7, 'dCpt_sd': '0' should be above zero"),
    ],
)
def test_faults_in_the_prior_table(tmp_path, new, message):
    edit(tmp_path, "prior.csv", FBA1, new)
    with pytest.raises(EtcflowError, match=message):
        small_study(tmp_path)


def test_blanks_take_the_defaults_and_are_listed(tmp_path):
    (tmp_path / "prior.csv").write_text("enzyme,Tm (°C),Topt (°C)\nFBA1,50,\nTPI1,,60\nPGK1,35,\n")
    study = small_study(
        tmp_path, head=HEAD + 'prior = { table = "prior.csv", best_celsius = 30 }\n'
    )
    mean, sd = (
        dict(zip(study.prior.names, v, strict=True)) for v in (study.prior.mean, study.prior.sd)
    )
    celsius = {name: round(value - ZERO_CELSIUS, 6) for name, value in mean.items()}
    assert (celsius["FBA1_Tm"], sd["FBA1_Tm"], celsius["FBA1_Topt"]) == (50, 3.4, 32.7)
    assert (celsius["HXK1_Tm"], sd["HXK1_Tm"], mean["HXK1_dCpt"]) == (48.5, 5.9, -6300)
    assert (celsius["TPI1_Tm"], celsius["PGK1_Topt"]) == (65, 30)
    assert study.measured_tm == {"FBA1", "PGK1"}
    assert study.unfolding.length[0] == round(54 / 0.11)
    assert any(note.startswith("The prior Tm is a default for HXK1") for note in study.notes)


@pytest.mark.parametrize("best", [4, 85])
def test_cold_and_heat_adapted_organisms_unfold_through_tm(tmp_path, best):
    table = "temperature,growth\n" + "".join(f"{best + d},0.1\n" for d in (-15, 2, 30))
    study = small_study(tmp_path, table=table, head=HEAD + f"prior.best_celsius = {best}\n")
    for particle in study.prior.draw(np.random.default_rng(0), 20):
        thermal = study.prior.thermal(particle)
        curves = Thermal(study.unfolding, thermal)
        below, at, above = (
            np.exp(curves.log_native(thermal[:, 0] - ZERO_CELSIUS + step)).diagonal()
            for step in (-10, 0, 10)
        )
        np.testing.assert_allclose(at, 0.5)
        assert (below > 0.9).all() and (above < 0.1).all()
    cold, near_best, hot = Evaluator(study).run(study.prior.mean[None]).predicted[0]
    assert near_best > 0.4 > 0.75 * near_best > cold > hot == 0


def test_a_knockout_by_the_priors_gene_name(tmp_path):
    (tmp_path / "prior.csv").write_text("enzyme,gene,Tm\nFBA1,aldA,320\n")
    head = HEAD + 'prior = { table = "prior.csv", best_celsius = 30 }\n'
    network = small_study(tmp_path, 'knockouts = ["aldA"]', head=head).datasets[0].network
    assert network.upper[network.column("FBA")] == 0


@pytest.mark.parametrize("file", ["ecCGL1.json", "eciYali5-GEM.mat"])
def test_a_cached_model_equals_the_files(data_dir, file):
    load_model(data_dir / "models" / file)
    cached, read = load_model(data_dir / "models" / file), read_model(data_dir / "models" / file)
    for field in fields(read):
        one, other = getattr(cached, field.name), getattr(read, field.name)
        if sp.issparse(other):
            assert type(one) is type(other) and (one != other).nnz == 0
        else:
            assert np.all(one == other)


def test_kcats_from_a_turnover_table(tmp_path):
    (tmp_path / "k.csv").write_text("reaction,direction,kcat (1/s)\nGDH,forward,0.3\n")
    keys = 'turnover = { table = "k.csv", kind = "kcat", celsius = 32, counts = "subunits" }'
    own, slowed = (small_study(tmp_path, top) for top in ("", keys))
    before, after = (s.datasets[0].network.demand.sum(axis=0) for s in (own, slowed))
    column = own.datasets[0].network.column("GDH")
    assert after[column] / before[column] == pytest.approx(10, rel=0.05)
    assert slowed.inputs == catalog.study_inputs(tmp_path)
    assert "k.csv" in slowed.inputs
