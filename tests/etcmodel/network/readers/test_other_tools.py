"""Models that COBRApy or ReFramed holds in memory, or has loaded and saved."""

import pytest
import reframed

from etcmodel.network.readers import read_model
from solvers.errors import EtcflowError
from tests.model_files import GROWTH
from tests.model_toys import DIALECTS, TOY_GROWTH, chain, solved_as_written, toy, write
from tests.processes import modules_after

cobra = pytest.importorskip("cobra")

IN_MATRIX = [dialect for dialect in DIALECTS if dialect != "ecmpy"]


def facts(network):
    named = network.reactions, network.metabolites, network.enzymes, network.formulas
    return *named, network.dialect, network.notes, network.subsystems, network.gene_symbols


@pytest.mark.parametrize("dialect", IN_MATRIX)
def test_a_model_in_memory_is_read_as_its_file_is(tmp_path, dialect):
    path = str(write(toy(dialect), tmp_path, "xml"))
    from_file, from_cobrapy = read_model(path), read_model(cobra.io.read_sbml_model(path))
    assert (facts(from_cobrapy), from_cobrapy.checksum) == (facts(from_file), from_file.checksum)
    from_reframed = read_model(reframed.load_cbmodel(path, use_infinity=False))
    assert (facts(from_reframed), from_reframed.checksum) == (facts(from_file), from_file.checksum)


@pytest.mark.parametrize("dialect", IN_MATRIX)
def test_reframed_flags_a_whole_compartment_as_boundary(tmp_path, dialect):
    path = str(write(toy(dialect), tmp_path, "xml"))
    reframed.save_cbmodel(reframed.load_cbmodel(path), path)
    assert read_model(path).max_growth() == pytest.approx(TOY_GROWTH)


@pytest.mark.parametrize("form", ["xml", "cobra-yml"])
def test_what_cobrapy_loses_of_ecmpy_is_named(tmp_path, form):
    with pytest.raises(EtcflowError, match=r"lacks the section enzyme_constraint. COBRApy"):
        read_model(write(toy("ecmpy"), tmp_path, form))


def limit(model, expression, **bounds):
    model.add_cons_vars(model.problem.Constraint(expression, name="mine", **bounds))


def test_ecmpys_constraint_in_cobrapys_solver_is_the_pool():
    source = toy("ecmpy")
    model = cobra.io.model_from_dict(source)
    rates = {r["id"]: r["kcat_MW"] for r in source["reactions"] if "kcat_MW" in r}
    use = sum(model.reactions.get_by_id(r).forward_variable / rate for r, rate in rates.items())
    limit(model, use, lb=0, ub=source["enzyme_constraint"]["upperbound"])
    assert read_model(model).max_growth() == pytest.approx(solved_as_written(source))


def test_what_was_added_to_cobrapys_solver_is_kept_or_refused():
    model = cobra.io.model_from_dict(chain())
    first, second = model.reactions.A.flux_expression, model.reactions.B.flux_expression
    with model:
        limit(model, -2 * first, lb=-2)
        assert read_model(model).max_growth() == pytest.approx(model.slim_optimize())
        assert model.slim_optimize() == pytest.approx(0.2)
    with model, pytest.raises(EtcflowError, match="constraints mine bound a sum"):
        limit(model, first + second, ub=1)
        read_model(model)
    with model, pytest.raises(EtcflowError, match="variables spare are no reactions"):
        model.add_cons_vars(model.problem.Variable("spare"))
        read_model(model)
    model.objective_direction = "min"
    assert "it minimises growth" in read_model(model).notes[0]
    model.constraints.x.ub = 1
    with pytest.raises(EtcflowError, match="'x' is not balanced"):
        read_model(model)


def test_another_kind_of_object_is_refused():
    with pytest.raises(EtcflowError, match="the dict given as the model: expected the path"):
        read_model(chain())


def test_a_file_is_read_without_either_library(tmp_path):
    path = write(chain(), tmp_path, "xml")
    loaded = modules_after("import etcmodel; etcmodel.read_model(sys.argv[1])", path)
    assert not {"cobra", "reframed"} & loaded


def test_a_public_model_after_reframed(data_dir, tmp_path):
    model = reframed.load_cbmodel(str(data_dir / "models/eciYali_batch.xml"), load_metadata=False)
    reframed.save_cbmodel(model, str(tmp_path / "m.xml"))
    growth = read_model(tmp_path / "m.xml").max_growth()
    assert growth == pytest.approx(GROWTH["eciYali_batch.xml"][0], abs=1e-6)
