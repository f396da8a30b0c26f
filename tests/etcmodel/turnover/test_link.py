import numpy as np
import pytest

from catalog.turnover.link import apply_turnover, study_table
from etcmodel.checks.trial import Trial
from etcmodel.turnover.link import TOO_SLOW, with_turnover
from solvers.errors import EtcflowError
from tests.particles import with_saturation
from tests.study_files import small_study

HEAD = "reaction,kcat,extrapolated,counts,subunits\n"  # an extrapolated value is one at Topt


def costed(study):
    """A reaction with one enzyme, and that enzyme's place in the study."""
    network = study.datasets[0].network
    demand = network.demand.tocsc()
    j = np.flatnonzero(np.diff(demand.indptr) == 1)[0]
    e = demand.indices[demand.indptr[j]]
    return network.reactions[j], (e, j), [x.id for x in study.enzymes].index(network.enzymes[e].id)


@pytest.mark.parametrize(
    ("saturation", "in_pool"), [(0.5, 0.5), (1.0, 0.4), (2.0, 0.5), (1.0, 1.0)]
)
def test_kappmax_holds_at_its_temperature_with_no_second_saturation(
    demo, saved, saturation, in_pool
):
    reaction, entry, k = costed(demo)
    table = study_table(saved(f"reaction,kappmax\n{reaction},7\n"), celsius=20, counts="subunits")
    study, _ = with_turnover(with_saturation(demo, saturation), table, in_pool)
    burden = np.exp(demo.space.traits(demo.prior.mean).curves.log_burden(np.array([20.0])))
    assert burden[0, k] > 1.2
    real_grams = study.datasets[0].network.demand[entry] * burden[0, k] / in_pool
    assert real_grams == pytest.approx(demo.enzymes[k].kilodaltons / (3600 * 7))


@pytest.mark.parametrize(
    ("saturation", "in_pool", "message"),
    [(2.43, None, "set pool_saturation"), (0.8, None, "set pool_saturation"), (0.5, 1, "second")],
)
def test_a_studys_saturation_does_not_stand_in_for_the_pools(
    demo, saved, saturation, in_pool, message
):
    table = study_table(
        saved(HEAD.replace("kcat", "kappmax") + f"{costed(demo)[0]},7,yes,subunits,")
    )
    with pytest.raises(EtcflowError, match=message):
        with_turnover(with_saturation(demo, saturation), table, in_pool)


def test_a_table_that_is_too_slow_is_named_and_the_saturation_asked_for_is_enough(demo, saved):
    network = demo.datasets[0].network

    def linked(per_s, saturation):
        rows = "".join(f"{reaction},{per_s},yes,subunits,\n" for reaction in network.reactions)
        table = study_table(saved(HEAD.replace("kcat", "kappmax") + rows))
        return with_turnover(with_saturation(demo, saturation), table, 0.5)[0]

    slow = linked(1, 0.5)
    assert TOO_SLOW in slow.notes and TOO_SLOW not in linked(1e5, 0.5).notes
    needed = Trial(slow, slow.datasets[0]).saturation_needed()
    assert 1 < needed < np.inf
    mended = linked(1, needed)
    assert Trial(mended, mended.datasets[0]).saturation_needed() == pytest.approx(needed)


def test_kcat_is_left_to_the_pools_saturation(demo, saved):
    reaction, entry, k = costed(demo)
    study, _ = apply_turnover(
        with_saturation(demo, 0.5), saved(f"{HEAD}{reaction},7,yes,subunits,\n")
    )
    assert study.datasets[0].network.demand[entry] == pytest.approx(
        demo.enzymes[k].kilodaltons / (3600 * 7)
    )


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("turnover,temperature,counts", "1,30,subunits", "which kind"),
        ("kcat,kappmax,temperature,counts", "1,1,30,subunits", "which kind"),
        ("kcat,counts", "1,subunits", "no temperature"),
        ("kcat,temperature", "1,30", "counts ="),
        ("kappmax,temperature,counts", "1,30,subunits", "pool_saturation"),
        ("kcat,temperature,counts", "1,30,subunits", "none of the table's ids"),
    ],
)
def test_a_table_must_say_what_it_holds(demo, saved, header, row, message):
    with pytest.raises(EtcflowError, match=message):
        apply_turnover(with_saturation(demo, 1.0), saved(f"reaction,{header}\nX,{row}\n"))


def test_a_study_file_takes_a_table_and_says_what_it_did(demo, tmp_path, saved):
    saved(f"reaction,kcat\n{costed(demo)[0]},0.5\nNOPE,3\n", "k.csv")
    study = small_study(
        tmp_path, 'turnover = { table = "k.csv", celsius = 30, counts = "subunits" }'
    )
    notes = " ".join(study.notes)
    assert "not in the model: NOPE" in notes and "growth goes from" in notes
    assert "k.csv" in " ".join(study.inputs)
    assert (
        study.datasets[0].network.demand.sum()
        > small_study(tmp_path).datasets[0].network.demand.sum()
    )
