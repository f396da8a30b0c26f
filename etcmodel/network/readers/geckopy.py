"""geckopy's SBML files, in which a protein has an amount in place of a supply reaction."""

from math import inf, isnan

from etcmodel.network.readers.cobra import Record
from etcmodel.network.readers.structure import POOL_NAME
from solvers.errors import EtcflowError, some


def supply_proteins(document: Record) -> list[str]:
    """Give geckopy's proteins an exchange: it saves none, and their `initialAmount` is the cap.

    Changes the document, and returns notes on what it did.
    """
    species, reactions = document["metabolites"], document["reactions"]
    pools = {s["id"] for s in species if POOL_NAME.fullmatch(s["id"])}
    proteins = {s["id"]: s for s in species if s["protein"] and s["id"] not in pools}
    # Other writers give every species one amount, which means nothing.
    fillers = {s["amount"] for s in species if s["id"] not in proteins}
    supplies = {
        name: reaction
        for reaction in reactions
        for name, value in reaction["metabolites"].items()
        if name in proteins
        and (value > 0 or (value == -1 and reaction["lower_bound"] < 0 >= reaction["upper_bound"]))
    }
    amounts = {name: s["amount"] for name, s in proteins.items() if not isnan(s["amount"])}
    if set(amounts.values()) <= fillers:
        return []
    if any(amount < 0 for amount in amounts.values()):
        raise EtcflowError(
            f"the initialAmount of {min(amounts, key=amounts.__getitem__)} is negative"
        )
    for name, protein in proteins.items():
        cap, protein["boundary"] = amounts.get(name, inf), False
        if supply := supplies.get(name):
            most = cap / abs(supply["metabolites"][name])
            supply["lower_bound"] = max(supply["lower_bound"], -most)
            supply["upper_bound"] = min(supply["upper_bound"], most)
        else:
            exchange = {"id": f"prot_{name.removeprefix('prot_')}_exchange", "lower_bound": 0}
            reactions.append(exchange | {"upper_bound": cap, "metabolites": {name: 1.0}})
    return [f"As in geckopy, the initialAmount of these proteins is their cap: {some(amounts)}."]
