"""The prior that [fit.kcats] gives, and what its factors do."""

import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.kcat_prior import FASTEST_PER_S
from etcmodel.network.kcats import kcats_per_s
from solvers import EtcflowError
from tests.study_files import small_study


def growth(study, **values):
    table = study.frame(study.prior.mean).assign(**values)
    return Evaluator(study).evaluate(table).predictions["predicted"].to_numpy()


def kcats(study, **values):
    """(enzyme, reaction) in 1/s."""
    particle = study.frame(study.prior.mean).assign(**values).to_numpy()[0]
    factors = np.exp(study.space.traits(particle, dataset="d").log_kcat)
    return kcats_per_s(study.datasets[0].network).toarray() * factors[:, None]


def deviations(study):
    return study.prior.table().set_index("parameter")["sd"]


def enzymes_of(study, reaction):
    network = study.datasets[0].network
    return network.demand[:, [network.column(reaction)]].nonzero()[0]


def test_the_shared_factor_acts_as_saturation_does(tmp_path):
    fitted = small_study(tmp_path, "[fit.kcats]")
    halved = growth(small_study(tmp_path, "saturation = 0.5"))
    assert growth(fitted, lnkcat_shared=np.log(0.5)) == pytest.approx(halved)
    assert growth(fitted) != pytest.approx(halved)


def test_a_strain_has_one_more_shared_factor(tmp_path):
    study = small_study(tmp_path, '[fit.kcats]\nstrains = { K12 = ["d"] }')
    assert kcats(study, lnkcat_K12=1.0) == pytest.approx(np.e * kcats(study))
    assert study.space.traits(study.prior.mean + 1).log_kcat.max() <= 2  # without a dataset


def test_no_factor_makes_an_impossible_kcat(tmp_path):
    study = small_study(tmp_path, '[fit.kcats]\nstrains = { K12 = ["d"] }')
    fastest = kcats(study, lnkcat_shared=15.0, lnkcat_K12=15.0).max(axis=1)
    assert fastest == pytest.approx(FASTEST_PER_S)


def test_a_pinned_reaction_has_its_value_whatever_the_others_do(tmp_path):
    study = small_study(tmp_path, "[fit.kcats.trusted]\nFBA = { per_s = 12.5 }")
    j, own = study.datasets[0].network.column("FBA"), enzymes_of(study, "FBA")
    draw = study.frame(study.prior.draw(np.random.default_rng(0), 1)).iloc[0]
    drawn = kcats(study, **draw.filter(like="lnkcat"))
    assert drawn[own, j].max() == pytest.approx(12.5)
    assert np.count_nonzero(deviations(study).filter(like="lnkcat") == 0) == len(own)


def test_a_narrowed_enzyme_keeps_its_value(tmp_path):
    plain = small_study(tmp_path, "[fit.kcats]")
    enzyme = plain.enzymes[3]
    study = small_study(tmp_path, f"[fit.kcats.trusted]\n{enzyme.gene} = {{ fold = 1.5 }}")
    assert deviations(study)[f"{enzyme.id}_lnkcat"] == pytest.approx(np.log(1.5))
    assert kcats(study, lnkcat_shared=1.0)[3] == pytest.approx(kcats(plain)[3])


def test_a_turnover_table_gives_the_prior_its_values_and_intervals(tmp_path):
    (tmp_path / "t.csv").write_text(
        "reaction,kcat,low,high,extrapolated,counts\nFBA,20,2,200,yes,subunits\n"
    )
    study = small_study(tmp_path, '[turnover]\ntable = "t.csv"\n[fit.kcats]')
    own, sd = enzymes_of(study, "FBA"), study.prior.sd[study.prior.where("lnkcat")]
    assert kcats(study)[own, study.datasets[0].network.column("FBA")].max() == pytest.approx(20)
    assert sd[own] == pytest.approx(np.log(10) / 1.645)
    assert np.delete(sd, own) == pytest.approx(np.log(10))


def test_data_at_one_temperature_fit_kcats_alone(tmp_path):
    table = "temperature,growth\n30,0.3\n"
    alone, both = (
        small_study(tmp_path, f"[fit.kcats]\n{key}", table=table) for key in ("", "thermal = true")
    )
    assert deviations(alone).filter(regex="_(Tm|Topt|dCpt)$").max() == 0
    assert deviations(alone).filter(like="lnkcat").min() > 0 and deviations(both).min() > 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("saturation = { mean = 1, sd = 0.1 }\n[fit.kcats]", "one parameter to the data"),
        ("[fit.kcats.trusted]\nFBB = {}", "unknown enzyme or enzymatic reaction 'FBB'.*FBA"),
        ("[fit.kcats.trusted]\nEX_glc = {}", "unknown enzyme or enzymatic reaction 'EX_glc'"),
        ('[fit.kcats]\nstrains = { a = ["e"] }', "unknown dataset 'e'"),
        ('[fit.kcats]\nstrains = { a = ["d"], b = ["d"] }', "d is of both a and b"),
        ("[fit.kcats]\nfold = 0.5", "fold: should be greater than or equal to 1"),
    ],
)
def test_bad_settings_are_named(tmp_path, keys, message):
    with pytest.raises(EtcflowError, match=message):
        small_study(tmp_path, keys)
