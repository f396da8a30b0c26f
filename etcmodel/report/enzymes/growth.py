"""Predicted growth over temperature, and the causes of its drop."""

import numpy as np
import pandas as pd

from etcmodel.analysis.answers import Answers
from etcmodel.analysis.enzymes.causes import CAUSES
from etcmodel.report import style
from etcmodel.report.enzymes.words import by_dataset, failed_solves, related_particles, span, spans
from etcmodel.report.page import Answer, Block, Plot, Section, Table


def cardinal_answer(answers: Answers) -> Answer:
    dataset, rows = by_dataset(answers.cardinal_temperatures)[0]
    best, limit = (rows[rows["quantity"] == name].iloc[0] for name in ("optimum", "upper_limit"))
    question = f"Where is growth fastest ({dataset})?"
    if not best["members"] and best["failed"]:
        return Answer(question, "Not known", f"The solver failed in {best['failed']} particles.")
    if not best["members"]:
        return Answer(question, "Nowhere", "No particle grows at any temperature.")
    detail = f"90% of particles: {best['low']:.1f} to {best['high']:.1f} °C."
    if limit["members"]:
        detail += f" Growth ends at {span(limit['median'], limit['low'], limit['high'], 1)} °C."
    return Answer(question, f"{best['median']:.1f} °C", detail)


def growth_section(answers: Answers) -> Section:
    curve, cardinal = answers.growth_curve, answers.cardinal_temperatures
    groups = by_dataset(curve)
    figure, panels = style.panels(len(groups), sharey=True)
    for axes, (dataset, rows) in zip(panels, groups, strict=True):
        x, noisy = rows["temperature"], (rows["measured_low"], rows["measured_high"])
        for end in noisy:
            axes.plot(x, end, "--", color=style.BLUE, lw=0.7, label="90% of new measurements")
        style.band(axes, x, rows["low"], rows["median"], rows["high"], label="median and 90%")
        inside = x[~rows["extrapolated"]]
        outside = [(x.min(), inside.min()), (inside.max(), x.max())] if len(inside) else []
        for ends in outside:
            axes.axvspan(*ends, color="#F1F1F1", zorder=0, label="outside the fitted range")
        axes.margins(x=0)
        style.label(axes, style.TEMPERATURE, style.GROWTH, dataset)
    style.legend(figure)
    caption = (
        f"Highest growth rate in {curve.attrs['members']} particles. The dashed lines add the "
        "measurement noise that the study states. The numbers are in growth_curve.parquet."
    )
    of = dict(iter(cardinal.groupby("quantity")))
    columns = {
        "Dataset": list(of["optimum"]["dataset"]),
        "Optimum (°C)": spans(of["optimum"], digits=1),
        "Growth there (1/h)": spans(of["peak_growth"]),
        "Upper limit (°C)": spans(of["upper_limit"], digits=1),
    }
    about = "Medians with 90% intervals. At the upper limit, growth is 1% of its peak."
    blocks: list[Block] = [
        *related_particles(curve),
        *failed_solves(int(curve["failed"].sum())),
        Plot("growth-curve", figure, caption),
        Table(pd.DataFrame(columns), about, "cardinal_temperatures.parquet"),
    ]
    return Section("Predicted growth", blocks)


def causes_blocks(causes: pd.DataFrame) -> list[Block]:
    groups = by_dataset(causes)
    figure, panels = style.panels(len(groups), sharey=True)
    for axes, (dataset, rows) in zip(panels, groups, strict=True):
        means = rows.pivot(index="temperature", columns="cause", values="mean").fillna(0)
        x, (above, below) = np.arange(len(means)), np.zeros((2, len(means)))
        for k, cause in enumerate(CAUSES):
            part = means[cause].to_numpy()
            bottom = np.where(part < 0, below, above)
            axes.bar(x, part, bottom=bottom, color=style.colour(k), label=cause)
            above, below = above + np.maximum(part, 0), below + np.minimum(part, 0)
        axes.use_sticky_edges = False
        total = rows[rows["cause"] == "total"]
        style.scatter(axes, x, total["mean"], style.BLACK, label="total", alpha=1)
        axes.axhline(0, color=style.GREY, linewidth=0.8)
        axes.set_xticks(x, [f"{celsius:g}" for celsius in means.index], fontsize=9)
        title = f"{dataset}, against {rows['optimum'].iloc[0]:.1f} °C"
        style.label(axes, style.TEMPERATURE, "Growth lost (1/h)", title)
    style.legend(figure)
    caption = (
        "The drop from the optimum, split into enzymes unfolding, their catalytic rate and "
        f"maintenance: the mean of {causes['members'].max()} particles, over every order of "
        "applying the causes. A bar below zero is a cause that eases. Intervals are in "
        "drop_causes.parquet."
    )
    failed = causes.loc[causes["cause"] == "total", "failed"].sum()
    return [*failed_solves(int(failed)), Plot("drop-causes", figure, caption)]
