"""The published works that a report may cite."""

from typing import NamedTuple


class Reference(NamedTuple):
    where: str
    doi: str


# By the words that cite each, in the methods, in a study's `credit` and in catalog/sources.
REFERENCES = {
    "Bardsley et al. 2014": Reference("SIAM J Sci Comput 36:A1895", "10.1137/140964023"),
    "Bekiaris and Klamt 2020": Reference("BMC Bioinformatics 21:19", "10.1186/s12859-019-3329-9"),
    "Caspeta et al. 2015": Reference(
        "Caspeta and Nielsen, mBio 6:e00431-15", "10.1128/mBio.00431-15"
    ),
    "Chen et al. 2024": Reference("Nat Protoc 19:629", "10.1038/s41596-023-00931-7"),
    "Corkrey et al. 2016": Reference("PLOS ONE 11:e0153343", "10.1371/journal.pone.0153343"),
    "Domenzain et al. 2022": Reference("Nat Commun 13:3766", "10.1038/s41467-022-31421-1"),
    "Gerosa et al. 2015": Reference("Cell Syst 1:270", "10.1016/j.cels.2015.09.008"),
    "Heckmann et al. 2018": Reference("Nat Commun 9:5252", "10.1038/s41467-018-07652-6"),
    "Huangfu and Hall 2018": Reference("Math Program Comput 10:119", "10.1007/s12532-017-0130-5"),
    "Jarzab et al. 2020": Reference("Nat Methods 17:495", "10.1038/s41592-020-0801-4"),
    "Katipoglu-Yazan et al. 2023": Reference("Data in Brief 48:109037. Data", "10.57745/GCKG7W"),
    "Kennedy and O'Hagan 2001": Reference("J R Stat Soc B 63:425", "10.1111/1467-9868.00294"),
    "Lahtvee et al. 2017": Reference("Cell Syst 4:495", "10.1016/j.cels.2017.03.003"),
    "Leuenberger et al. 2017": Reference("Science 355:eaai7825", "10.1126/science.aai7825"),
    "Li et al. 2021": Reference("Nat Commun 12:190", "10.1038/s41467-020-20338-2"),
    "Mahadevan and Schilling 2003": Reference("Metab Eng 5:264", "10.1016/j.ymben.2003.09.002"),
    "Mao et al. 2022": Reference("Biomolecules 12:65", "10.3390/biom12010065"),
    "Monk et al. 2017": Reference("Nat Biotechnol 35:904", "10.1038/nbt.3956"),
    "Pettersen and Almaas 2023": Reference("Sci Rep 13:6079", "10.1038/s41598-023-32982-x"),
    "Sánchez et al. 2017": Reference("Mol Syst Biol 13:935", "10.15252/msb.20167411"),
    "van Hoek et al. 1998": Reference(
        "Appl Environ Microbiol 64:4226", "10.1128/AEM.64.11.4226-4233.1998"
    ),
    "Vehtari et al. 2021": Reference("Bayesian Anal 16:667", "10.1214/20-BA1221"),
    "Zakhartsev et al. 2015": Reference("J Therm Biol", "10.1016/j.jtherbio.2015.05.008"),
}


def cited_in(text: str) -> list[str]:
    """The known works that a text cites, in alphabetical order."""
    return [name for name in REFERENCES if name in text]


def entry(name: str) -> str:
    """A line of a list of references."""
    where, doi = REFERENCES[name]
    return f"{name}. {where}. https://doi.org/{doi}"
