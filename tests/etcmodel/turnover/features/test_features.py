import pandas as pd
import pytest

from catalog.turnover import ecoli as published
from etcmodel.turnover.examples import MASS
from etcmodel.turnover.features import model_features, summarise


def test_mass_is_summed_over_subunits_and_averaged_over_isozymes(small):
    masses = {"gP1": 50.0, "gP2": 80.0, "gP3": 120.0, "gP4": 35.0}
    table = summarise(small, pd.DataFrame({"kilodaltons": masses, "disorder": {"gP3": 0.2}}))
    assert (10 ** table[MASS]).dropna().to_dict() == pytest.approx({"GLY": 65, "RESP": 155})
    assert table["disorder"].dropna().to_dict() == {"RESP": 0.2}


def test_computed_features_are_the_published_ones(ecoli):
    ours = model_features(ecoli, pd.Series(dtype=float))
    theirs = published.features().reindex(ours.index).dropna(subset=MASS)
    ours = ours.loc[theirs.index]
    assert len(theirs) == 2830 and (ours["generalist"] == theirs["generalist"]).all()
    assert (ours["substrates"] == theirs["substrates"]).mean() > 0.995
    # The published masses keep a water for each peptide bond.
    assert 10 ** (theirs[MASS] - ours[MASS]).median() == pytest.approx(1.16, abs=0.01)
