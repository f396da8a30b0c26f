import numpy as np
import pytest

from etcmodel.network.genes import genes_of, mended, survives, with_knockouts
from etcmodel.network.medium import with_medium
from solvers import EtcflowError
from tests.model_toys import DIALECTS, find, read, toy


@pytest.mark.parametrize("dialect", DIALECTS)
def test_knockouts_respect_isozymes_and_complexes(tmp_path, dialect):
    network = read(toy(dialect), tmp_path).with_bounds({"ATPM": (0, 1000)})

    def growth(*ids):
        return with_knockouts(network, ids).max_growth()

    assert growth("gP1") > 0.1
    assert growth("gP1", "gP2") == growth("GLY") == 0
    assert growth("gP3", "gP5") == growth("gP4", "FERM") == 0
    assert growth("gP4") == pytest.approx(with_medium(network, {"o2": 0}).max_growth())
    assert growth(*(enzyme.id for enzyme in network.enzymes)) == 0
    with pytest.raises(EtcflowError, match="unknown reaction, enzyme or gene 'gP11'"):
        growth("gP11")


def test_an_enzyme_takes_its_uncosted_reactions_with_it(tmp_path):
    model = toy("gecko3")
    find(model, "EX_etoh")["gene_reaction_rule"] = "gP1"
    network = with_knockouts(read(model, tmp_path), ["P1"])
    closed = [r for r, high in zip(network.reactions, network.upper, strict=True) if high == 0]
    assert closed == ["EX_etoh", "GLY_EXP_1"]


def test_gene_rules_agree_with_python():
    generator = np.random.default_rng(0)

    def rule(depth):
        if not depth or generator.random() < 0.2:
            return generator.choice(list("wxyz"))
        text = f"{rule(depth - 1)} {generator.choice(['and', 'or'])} {rule(depth - 1)}"
        return f"({text})" if generator.random() < 0.5 else text

    for _ in range(300):
        text, present = rule(4), {gene: generator.random() < 0.5 for gene in "wxyz"}
        lost = {gene for gene, there in present.items() if not there}
        for either, both in (("OR", "and"), ("|", "&"), ("||", "&&")):
            written = text.replace("or", either).replace("and", both)
            assert survives(written, lost) == eval(text, {}, present)


@pytest.mark.parametrize("rule", ["a and (b or c", "a and b) or c"])
def test_a_rule_with_an_unmatched_bracket_decides_nothing(rule):
    with pytest.raises(EtcflowError, match="unmatched"):
        survives(rule, {"a"})


def test_any_string_of_words_is_mended_into_a_sound_rule():
    generator = np.random.default_rng(0)
    for _ in range(500):
        rule = " ".join(generator.choice(["a", "b", "and", "or", "(", ")"], generator.integers(9)))
        sound = mended(rule)
        assert mended(sound) == sound and genes_of(sound) == genes_of(rule)
        assert not sound or (survives(sound, []) and not survives(sound, ["a", "b"]))
