"""What SBML says of a species beside its reactions: that it is a boundary, or its amount."""

from collections import Counter, defaultdict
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


def drop_boundary(document: Record) -> list[str]:
    """Remove the boundary species, which are not balanced, unless an exchange limits them.

    ReFramed flags the whole compartment that has the exchanges, and means all of it to be balanced.
    Changes the document, and returns notes on what it did.
    """
    species, columns = document["metabolites"], [r["metabolites"] for r in document["reactions"]]
    flagged = {s["id"] for s in species if s["boundary"]}
    uses = Counter(name for column in columns for name in column)
    exchanged = {name for column in columns if len(column) == 1 for name in column}
    kept = flagged & exchanged
    compartments = defaultdict(set)
    for s in species:
        compartments[s["compartment"]].add(s["id"])
    for members in compartments.values():
        # A true boundary compartment is different: each of its species ends one reaction.
        connected = 2 * sum(uses[name] > 1 for name in members) >= len(members)
        if members <= flagged and members & exchanged and connected:
            kept |= members
    dropped = flagged - kept
    document["metabolites"] = [s for s in species if s["id"] not in dropped]
    for column in columns:
        for name in dropped.intersection(column):
            del column[name]
    note = (
        "These species are flagged as boundary species, but exchange reactions limit them or their"
        f" compartment, so they are balanced: {some(sorted(kept))}."
    )
    return [note] if kept else []
