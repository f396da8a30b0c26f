"""Users' protein sequences and structures."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from catalog.tables import read_table
from catalog.tables.fasta import fasta_records, protein_text, refuse_dna
from etcmodel.turnover.features.sequences import AMINO_ACIDS, standard
from etcmodel.turnover.features.structures import Chain, SequenceIndex, structure_properties
from etcmodel.turnover.metabolism import Metabolism
from solvers.errors import EtcflowError

SITES = "active_sites"  # the stem of a table in the folder of structures
BACKBONE = ("N", "CA", "C", "O")


def _gene(text: str, model: Metabolism) -> str | None:
    """The first word that is a gene or protein of the model, as in `sp|P00350|6PGD GN=gnd`."""
    words = [*text.split()[:1], *re.split(r"[\s|=:,;\[\]]+", text)]
    return next(filter(None, (model.gene_of.get(word.casefold()) for word in words)), None)


def read_fasta(path: Path, model: Metabolism) -> dict[str, str]:
    """Sequences by gene. Where a gene has several, as isoforms do, the first counts."""
    found: dict[str, str] = {}
    for title, sequence in fasta_records(path):
        if (gene := _gene(title, model)) and gene not in found:
            if odd := set(standard(sequence)) - set(AMINO_ACIDS):
                raise EtcflowError(
                    f"{path}: the sequence of {gene} holds {min(odd)!r}, which is no amino acid"
                )
            refuse_dna(path, gene, sequence)
            found[gene] = sequence
    if not found:
        raise EtcflowError(
            f"{path} has no sequence for any of the model's genes: expected FASTA titles that name"
            f" a gene or its protein, such as >{next(iter(model.proteins), 'gene')}"
        )
    return found


def read_chain(path: Path) -> tuple[Chain, list[int]]:
    """The longest chain of a PDB or mmCIF file's first model, and its residue numbers."""
    from Bio.Data.PDBData import protein_letters_3to1_extended as letters
    from Bio.PDB import MMCIFParser, PDBParser
    from Bio.PDB.PDBExceptions import PDBConstructionException
    from Bio.PDB.SASA import ATOMIC_RADII

    parser: Any = (MMCIFParser if path.suffix.lower() == ".cif" else PDBParser)(QUIET=True)
    try:
        models = list(parser.get_structure(path.stem, protein_text(path)))
    except (ValueError, KeyError, IndexError, PDBConstructionException) as error:
        raise EtcflowError(f"{path} is not a readable structure: {error}") from None
    chains = [
        [r for r in chain if r.get_resname() in letters and all(name in r for name in BACKBONE)]
        for chain in (models[0] if models else ())
    ]
    residues = max(chains, key=len, default=[])
    if len(residues) < 5:
        raise EtcflowError(f"{path} holds no protein chain with backbone atoms")
    atoms = [
        (i, a) for i, residue in enumerate(residues) for a in residue if a.element not in ("H", "D")
    ]
    chain = Chain(
        standard("".join(letters[residue.get_resname()] for residue in residues)),
        np.array([[residue[name].coord for name in BACKBONE] for residue in residues], float),
        np.array([atom.coord for _, atom in atoms], float),
        np.array([ATOMIC_RADII[atom.element] for _, atom in atoms]),
        np.array([i for i, _ in atoms]),
    )
    return chain, [residue.id[1] for residue in residues]


def _listed_sites(folder: Path, model: Metabolism) -> dict[str, list[int]]:
    sites: dict[str, list[int]] = {}
    for path in sorted(folder.glob(f"{SITES}.*")):
        table = read_table(path, ["gene", "protein", "residues"])
        genes, residues = table.require("gene", "protein"), table.require("residues", "residue")
        for i, (name, cell) in enumerate(zip(genes.cells, residues.cells, strict=True)):
            if not (gene := _gene(name, model)):
                raise EtcflowError(f"{genes.where(i)}: the model has no gene {name!r}")
            sites.setdefault(gene, []).extend(map(int, re.findall(r"\d+", cell)))
    return sites


def _template_site(structure: Path) -> list[int]:
    """The residues that an M-CSA template beside the structure names; its chain is ignored."""
    for stem in (structure.stem, re.split("[-_.]", structure.name)[0]):
        template = structure.with_name(f"{stem}.template.pdb")
        if template.is_file() and (
            line := re.search(r"REMARK ID \w+?_(.*)", protein_text(template).read())
        ):
            return [int(number) for number in re.findall(r"\d+", line[1])]
    return []


def read_structures(folder: Path, model: Metabolism) -> tuple[pd.DataFrame, list[str]]:
    """Each gene's structural features, and the files that belong to none of the model's genes."""
    files = [f for f in sorted(folder.glob("*")) if f.suffix.lower() in (".pdb", ".ent", ".cif")]
    files = [
        file
        for file in files
        if not (file.name.endswith(".template.pdb") or file.name.startswith("."))
    ]
    if not files:
        raise EtcflowError(f"{folder} should be a folder with .pdb or .cif files in it")
    sites, index = _listed_sites(folder, model), SequenceIndex(model.proteins)
    found, strangers = {}, []
    for file in files:
        chain, numbers = read_chain(file)
        # AlphaFold's files are called AF-<accession>-F1-model_v4.
        gene = _gene(f"{file.stem} {file.stem.replace('-', ' ')}", model) or index.gene(
            chain.sequence
        )
        if gene is None:
            strangers.append(file.name)
        elif gene not in found:
            site = dict.fromkeys(sites.get(gene) or _template_site(file))
            if missing := [n for n in site if n not in numbers]:
                raise EtcflowError(
                    f"{file} has no residue {missing[0]}, which its active site lists"
                )
            found[gene] = structure_properties(replace(chain, site=tuple(map(numbers.index, site))))
    return pd.DataFrame.from_dict(found, "index"), strangers
