"""What predicting E. coli's proteome takes: turnover vectors, machinery and the measurements."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from catalog.sources import fetch
from catalog.tables.fasta import fasta_records
from catalog.turnover import ecoli
from catalog.turnover.ecoli import FOLDER
from etcmodel.turnover.directions import from_suffix
from etcmodel.turnover.features.sequences import AMINO_ACIDS
from etcmodel.turnover.metabolism import Metabolism
from etcmodel.turnover.proteome.comparison import PUBLISHED, Model
from etcmodel.turnover.proteome.me import Expression, MeModel
from etcmodel.turnover.proteome.moment import Moment

_CARBON = {
    "Glucose": "glc__D",
    "Acetate": "ac",
    "Fumarate": "fum",
    "Glucosamine": "gam",
    "Glycerol": "glyc",
    "Pyruvate": "pyr",
    "Xylose": "xyl__D",
    "Mannose": "man",
    "Galactose": "gal",
    "Succinate": "succ",
    "Fructose": "fru",
}
SOURCES = {condition: f"EX_{name}_e" for condition, name in _CARBON.items()}
VECTOR_COLUMNS = (
    "experim_kcat_in_vitro_NULL",
    "kcat.in.vitro.ensemble_MTF-FBA",
    "experim_kappmax_NULL",
    "kappmax.ensemble_MTF-FBA",
)
SYNTHETASES = (  # in the order of AMINO_ACIDS
    "Ala_RS_tetra CysS_mono Asp_RS_dim GltX_mono Phe_RS_tetra Gly_RS_tetra His_RS_dim IleS_mono "
    "LysI_RS_dim LeuS_mono Met_RS_dim Asn_RS_dim Pro_RS_dim GlnS_mono ArgS_mono Ser_RS_dim "
    "Thr_RS_dim ValS_mono Trp_RS_dim Tyr_RS_dim"
)
POLYMERASE = {"b3295": 2, "b3987": 1, "b3988": 1, "b3649": 1, "b3067": 1}  # α₂ββ′ω and σ70
FACTORS = ("b3339", "b0170", "b3340")  # EF-Tu, EF-Ts, EF-G
STALK = {"b3986": 4}  # L7/L12


class Setup(NamedTuple):
    build: Callable[[pd.Series], Model]
    excluded: set[str]  # genes that are out of the comparison


def published_vectors() -> dict[str, pd.Series]:
    table = pd.read_csv(fetch(FOLDER, "turnover_vectors.csv"), index_col=0).rename(from_suffix)
    return {name: table[column] for name, column in zip(PUBLISHED, VECTOR_COLUMNS, strict=True)}


def measured_mass() -> pd.DataFrame:
    """Schmidt et al. 2016, in daltons per cell: a row a gene, a column a condition."""
    table = pd.read_csv(fetch(FOLDER, "Schmidt_2016_copy_numbers.csv"), encoding="latin-1")
    table = table.dropna(subset="Bnumber").drop_duplicates("Bnumber").set_index("Bnumber")
    return table[list(SOURCES)].mul(table["Molecular weight (Da)"], axis=0)


def _model(bounds: dict[str, tuple[float, float]]) -> Metabolism:
    model = ecoli.metabolism()
    exchanges = dict.fromkeys(SOURCES.values(), (-float("inf"), float("inf")))
    return replace(model, network=model.network.with_bounds(exchanges | bounds))


def moment_setup() -> Setup:
    """The authors' own masses, which are 16% too high, and no maintenance, as in their runs."""
    model = _model({"ATPM": (0.0, float("inf"))})
    masses = ecoli.read_rdata("mw_iML1515.rdata", "mw_iML1515").set_index("Synonym")["mw"]
    masses = masses.where(masses < 1000, masses / 1000)  # one is in kDa already
    names = pd.read_csv(fetch(FOLDER, "transport_reactions.csv"))["bigg_id"]
    transport = set(map(from_suffix, names))
    enzymes = model.enzymatic["enzyme"]
    carriers = {gene for genes in enzymes[enzymes.index.isin(transport)] for gene in genes.split()}
    options = {
        "kilodaltons": masses.to_dict(),
        "transport": transport,
        "sources": list(SOURCES.values()),
    }
    return Setup(partial(Moment, model, **options), carriers)


def expression() -> Expression:
    complexes = {}
    for line in fetch("me", "protein_complexes.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            subunits = re.findall(r"(b\d{4})\((\d*)\)", line)
            complexes[line.split("\t")[0]] = {gene: float(n or 1) for gene, n in subunits}
    ribosomal = (c for name, c in complexes.items() if re.fullmatch("Rp[slm][A-Z]_mono", name))
    located = pd.read_csv(fetch(FOLDER, "membrane_proteins.txt"), sep="\t")
    membrane = located.loc[located["Complex_compartment"].str.endswith("Membrane"), "Protein"]
    files = fetch("me", "ecoli_gp.faa"), fetch(FOLDER, "iML1515_GP.faa")
    return Expression(
        sequences={title.split()[0]: text for file in files for title, text in fasta_records(file)},
        complexes=list(complexes.values()),
        membrane=set(membrane.str[:5]),
        ribosome={gene: n for subunits in ribosomal for gene, n in subunits.items()} | STALK,
        polymerase=POLYMERASE,
        factors=FACTORS,
        synthetases=dict(
            zip(AMINO_ACIDS, (complexes[n] for n in SYNTHETASES.split()), strict=True)
        ),
    )


def me_setup(gluconate_bypass: bool = False) -> Setup:
    """Periplasmic glucose dehydrogenase is closed unless asked for.

    Its cofactor costs nothing here, so the optimum would turn most glucose into gluconate.
    """
    model = _model({} if gluconate_bypass else {"GLCDpp": (0.0, 0.0)})
    cell = expression()
    build = partial(MeModel, model, expression=cell, sources=list(SOURCES.values()))
    return Setup(build, {*cell.membrane, *cell.machinery})
