"""Models and tables in memory, and what a notebook shows."""

import pickle
import tomllib

import pandas as pd
import pytest

import etcflow
from tests.study_files import DEMO

pytestmark = pytest.mark.filterwarnings("ignore::etcflow.EtcflowWarning")

RATES = pd.read_csv(DEMO / "anaerobic.csv", comment="#")
TM = pd.DataFrame({"gene": ["ATP1"], "Tm (°C)": [41.0]})


def cobra_model():
    return pytest.importorskip("cobra").io.load_json_model(DEMO / "model.json")


def reframed_model():
    import reframed

    pytest.importorskip("cobra").io.write_sbml_model(cobra_model(), "demo.xml")
    return reframed.load_cbmodel("demo.xml", flavor="fbc2")


def scores(study):
    return etcflow.Evaluator(study).evaluate(study.frame(study.prior.mean)).scores


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def fit():
    return etcflow.fit("demo", population=5, processes=1, progress=False)


@pytest.mark.parametrize("into", [None, "mine"])
@pytest.mark.parametrize("model", [cobra_model, reframed_model])
def test_objects_give_the_study_that_files_give(model, into, tmp_path):
    TM.to_csv("tm.csv", index=False)
    files = DEMO / "model.json", DEMO / "anaerobic.csv"
    expected = etcflow.new_study(*files, into="files", medium="oxygen=0", enzymes="tm.csv")
    model, before = model(), set(tmp_path.rglob("*"))
    rates = RATES.set_index("temperature")
    study = etcflow.new_study(model, rates, into=into, medium={"oxygen": 0}, enzymes=TM)
    assert (set(tmp_path.rglob("*")) == before) == (into is None)
    study = etcflow.load_study(into or study)
    pd.testing.assert_frame_equal(study.observations, expected.observations)
    pd.testing.assert_frame_equal(study.prior.table(), expected.prior.table())
    pd.testing.assert_frame_equal(scores(study), scores(expected))
    assert study.prior.table().set_index("parameter").at["ATP1_Tm", "mean"] == 314.15


def test_a_constraint_that_no_file_holds_is_kept_or_refused(tmp_path):
    model = cobra_model()
    model.add_cons_vars(model.problem.Constraint(model.reactions.PDH.flux_expression, ub=0.1))
    free, bound = (etcflow.new_study(m, RATES, start="saved") for m in (cobra_model(), model))
    assert bound.datasets[0].network.max_growth() < free.datasets[0].network.max_growth()
    with pytest.raises(etcflow.EtcflowError, match="cannot be saved as it is"):
        etcflow.new_study(model, RATES, into="mine")
    assert not list(tmp_path.iterdir())


def test_a_dictionary_of_objects_is_a_study_file(demo):
    keys = tomllib.loads((DEMO / "study.toml").read_text()) | {"model": DEMO / "model.json"}
    for part in (keys["prior"], *keys["datasets"].values()):
        part["table"] = pd.read_csv(DEMO / part["table"], comment="#")
    pd.testing.assert_frame_equal(scores(etcflow.load_study(keys)), scores(demo), check_exact=True)


def test_a_study_with_errors_is_shown_by_check_and_refused_by_fit():
    study = etcflow.new_study(DEMO / "model.json", RATES, medium={"glucose": 0.5, "oxygen": 0})
    checks = etcflow.check(study)
    assert not checks and "error: datasets.growth" in repr(checks)
    with pytest.raises(etcflow.EtcflowError, match="cannot be fitted"):
        etcflow.fit(study)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.predict(303.15), "expected °C"),
        (lambda fit: fit.predict(30, "oxic"), "unknown dataset"),
        (lambda fit: fit.predict(30, samples=-1), "samples must be"),
        (lambda fit: fit.table("growth curve"), "did you mean 'growth_curve'"),
        (lambda fit: fit.plot("fitt"), "did you mean 'fit'"),
        (lambda fit: fit.plot(fit.particles), "give a name"),
        (lambda fit: etcflow.fit("demo", populaton=8), "no option populaton"),
        (lambda fit: etcflow.fit("demo", generations=1.5, processes=1), "whole number"),
        (lambda fit: etcflow.fit(fit.study, run_dir="run"), "give the name or the path"),
        (lambda fit: etcflow.new_study(DEMO / "model.json", {"T": [1]}), "path or a DataFrame"),
        (lambda fit: etcflow.new_study(RATES, RATES), "COBRApy Model"),
        (lambda fit: etcflow.load_study(RATES), "a study is"),
    ],
)
def test_a_mistake_is_named(call, message, fit):
    with pytest.raises(etcflow.EtcflowError, match=message):
        call(fit)


def test_cautions_are_raised_once_and_at_the_callers_line(capsys, tmp_path):
    with pytest.warns(etcflow.EtcflowWarning) as raised:
        short = etcflow.fit("demo", population=5, generations=1, processes=1)
        short.predict([30, 50])
    assert [str(w.message) for w in raised][:-1] == short.cautions
    assert "50 °C lies outside" in str(raised[-1].message)
    assert {w.filename for w in raised} == {__file__}
    assert "100%" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_displays_are_short_and_keep_names_as_text():
    study = etcflow.load_study({"extends": "demo", "name": "<b>$x_$"})
    fit = etcflow.fit(study, population=2, generations=0, processes=1)
    for shown in (study, fit):
        assert len(repr(shown)) < 120 and "&lt;b&gt;$x_$" in shown._repr_html_()
        assert len(shown._repr_html_()) < 4000
    assert "no posterior" in repr(fit) and "caution: " in str(fit)


def test_every_figure_is_drawn_without_pyplot(fit):
    named = "fit growth_curve limiting_enzymes drop_causes constrained_parameters exchanges history"
    asked = fit.predict(), fit.what_if([30, 40], knockouts="PDH"), fit.rescue(samples=5, steps=1)
    for table in (*named.split(), "pca", "clusters", *asked):
        figure = fit.plot(table)
        assert figure.axes[0].has_data() and figure.canvas.manager is None
    assert "<svg" in figure._repr_svg_()


def test_a_changed_table_does_not_change_the_fit(fit):
    table = fit.particles
    table.iloc[:] = 0
    assert fit.particles.to_numpy().all()


def test_a_fit_can_be_sent_to_another_process(fit):
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fit)).predict(30), fit.predict(30))
