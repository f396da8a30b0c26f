"""The report of LearnTurnover."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Caution, Plot, Report, ReportSection, ReportTable
from etcmodel.turnover.examples import LEVELS, TARGETS
from etcmodel.turnover.learning.importance import rank_correlation
from etcmodel.turnover.learning.validation import KINDS, SCORES, on_new_enzymes
from etcmodel.turnover.summary import EXTRAPOLATION, SPREAD, accuracy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPER_R2 = {"kappmax": 0.76, "kcat": 0.31}
SHOWN_FEATURES = 4


def _of(table: pd.DataFrame, target: str) -> pd.DataFrame:
    return table[table["target"] == target]


def _answers(tables: Mapping[str, pd.DataFrame]) -> list[Block]:
    blocks: list[Block] = []
    turnover = tables["turnover"]
    for target, title in TARGETS.items():
        subject, r2, others = accuracy(turnover, tables["imputation"], target)
        interval = _of(tables["intervals"], target).iloc[0]
        blocks.append(
            Answer(
                f"How well is {title} predicted for {subject}?",
                f"R² {r2}",
                f"{others} {interval['coverage']:.0%} of held-out values lie within a factor of"
                f" {interval['factor']:.0f}.",
            )
        )
    blocks.append(SPREAD)
    rows = turnover[(turnover["kind"] == "kappmax") & (turnover["source"] == "predicted")]
    if rows["has_flux"].any() and not rows["has_flux"].all():
        factor = _of(tables["intervals"], "kappmax")["factor"].iloc[-1]
        blocks.append(
            Caution(
                f"{1 - rows['has_flux'].mean():.0%} of the predicted reactions have no flux, which"
                f" is most of what the models know. Their kapp,max is good to a factor of"
                f" {factor:.0f} only. The column has_flux marks the others."
            )
        )
    return blocks + [Caution(EXTRAPOLATION)] * bool(turnover["extrapolated"].any())


def learners_figure(validation: pd.DataFrame) -> "Figure":
    """Each learner's cross-validated R², with its standard deviation over folds."""
    bars, panels = style.panels(2, size=(5.2, 3.4), sharey=True)
    for axes, (target, title) in zip(panels, TARGETS.items(), strict=True):
        for k, kind in enumerate(KINDS):
            scores = _of(validation, target).query("folds == @kind")
            at = np.arange(len(scores)) + 0.4 * k - 0.2
            axes.barh(at, scores["r2"], 0.4, color=style.colour(k), label=f"{kind} folds")
            axes.errorbar(
                scores["r2"], at, xerr=scores["r2_sd"], fmt="none", color=style.BLACK, linewidth=0.8
            )
        axes.set_yticks(np.arange(len(scores)), scores["learner"])
        axes.set_ylim(len(scores) - 0.5, -0.5)
        axes.axvline(PAPER_R2[target], color=style.BLACK, linestyle=":", label="Heckmann et al.")
        style.label(axes, "R² (1 − SSE/SST)", title=title)
    style.legend(bars)
    return bars


def held_out_figure(held_out: pd.DataFrame) -> "Figure":
    """Every label against its prediction on grouped folds."""
    points, panels = style.panels(2, size=(4.4, 3.8))
    for axes, (target, title) in zip(panels, TARGETS.items(), strict=True):
        means = on_new_enzymes(_of(held_out, target)).groupby("row")[["label", "ensemble"]].mean()
        style.scatter(axes, means["label"], means["ensemble"])
        axes.axline((0, 0), slope=1, color=style.GREY, linewidth=1)
        style.label(axes, "Measured (log10 of 1/s)", "Predicted (log10 of 1/s)", title)
    return points


def _with_spread(scores: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The columns that say what was scored, and then each score as mean ± sd."""
    shown = {
        name: scores[name].map("{:.2f} ± ".format) + scores[f"{name}_sd"].map("{:.2f}".format)
        for name in SCORES
    }
    return scores[["target", *columns, "rows"]].assign(**shown)


def _validation(tables: Mapping[str, pd.DataFrame], held_out: pd.DataFrame) -> ReportSection:
    bars, points = learners_figure(tables["validation"]), held_out_figure(held_out)
    return ReportSection(
        "Validation",
        [
            "Imputation and tuning are repeated inside every fold. Random folds can put one enzyme"
            " on both sides; grouped folds cannot, and show what to expect of a new enzyme."
            " A repeat's folds are scored together. Error bars and ± give the standard deviation"
            " of the scores of single folds.",
            Plot(
                "turnover-learners",
                bars,
                "Cross-validated R² on the rows that need no imputation, or on all if few.",
            ),
            Plot(
                "turnover-held-out", points, "Every label against the ensemble, on grouped folds."
            ),
            ReportTable(
                _with_spread(tables["validation"], "learner", "folds").assign(
                    test_r2=tables["validation"]["test_r2"].round(2)
                ),
                "test_r2 is on a 20% test set.",
                "validation.parquet",
                40,
            ),
            ReportTable(
                _with_spread(tables["imputation"], "model", "folds"),
                "Every labelled row. The first four models are named for the rows they impute.",
                "imputation.parquet",
                40,
            ),
            ReportTable(
                tables["intervals"],
                "Intervals, and their coverage on folds that did not size them.",
            ),
        ],
    )


def importance_figure(importance: pd.DataFrame) -> "Figure":
    """The features' permutation importance."""
    ranks, panels = style.panels(2, size=(5.2, 4.4))
    for k, (axes, (target, title)) in enumerate(zip(panels, TARGETS.items(), strict=True)):
        rows = _of(importance, target).sort_values("importance")
        stars = np.select([rows["p_value"] < 0.005, rows["p_value"] < 0.05], [" **", " *"], "")
        axes.barh(np.arange(len(rows)), rows["importance"], color=style.colour(k))
        axes.set_yticks(np.arange(len(rows)), rows["feature"] + stars)
        style.label(axes, "Rise in out-of-bag error (sd)", title=title)
    return ranks


def dependence_figure(importance: pd.DataFrame, dependence: pd.DataFrame) -> "Figure":
    """Partial dependence on the most important features."""
    shapes, grid = style.panels(2 * SHOWN_FEATURES, SHOWN_FEATURES, (2.75, 2.5))
    for k, (target, title) in enumerate(TARGETS.items()):
        rows = _of(importance, target).sort_values("importance")
        top, row = list(rows["feature"][::-1]), grid[SHOWN_FEATURES * k :][:SHOWN_FEATURES]
        for axes in row[len(top) :]:
            axes.set_visible(False)
        for axes, name in zip(row, top, strict=False):
            curve = _of(dependence, target).query("feature == @name")
            line = "" if name in LEVELS else "-"
            axes.plot(
                curve["value"],
                curve["log10_turnover"],
                f"o{line}",
                color=style.colour(k),
                markersize=3,
            )
            axes.ticklabel_format(axis="x", scilimits=(-2, 4))
            if name in LEVELS:
                axes.set_xticks(curve["value"], [LEVELS[name][int(v)] for v in curve["value"]])
            style.label(axes, name, f"log10 {title}" if axes is row[0] else "")
    return shapes


def _importance(tables: Mapping[str, pd.DataFrame]) -> ReportSection:
    ranks = importance_figure(tables["importance"])
    shapes = dependence_figure(tables["importance"], tables["partial_dependence"])
    rho, p_value, shared = rank_correlation(tables["importance"])
    return ReportSection(
        "What the models rely on",
        [
            Plot("turnover-importance", ranks, "Permutation importance. * p < 0.05, ** p < 0.005."),
            f"The two rankings have Spearman's ρ = {rho:.2f} (p = {p_value:.2g},"
            f" {shared} features)."
            if np.isfinite(rho)
            else "Too few features to correlate the two rankings.",
            Plot(
                "turnover-dependence", shapes, "Partial dependence on the most important features."
            ),
        ],
    )


def learning_figure(curves: pd.DataFrame) -> "Figure":
    """The error by size of the training set."""
    figure, panels = style.panels(2)
    for axes, (target, title) in zip(panels, TARGETS.items(), strict=True):
        for k, (learner, rows) in enumerate(_of(curves, target).groupby("learner", sort=False)):
            for scored_on, line in (("held out", "-"), ("training", ":")):
                part = rows[rows["scored_on"] == scored_on]
                axes.plot(
                    part["rows"],
                    part["rmse"],
                    line,
                    color=style.colour(k),
                    label=f"{learner}, {scored_on}",
                )
        style.label(axes, "Training rows", "RMSE of log10", title)
    style.legend(figure, columns=3)
    return figure


def _curves(curves: pd.DataFrame) -> ReportSection:
    figure = learning_figure(curves)
    return ReportSection(
        "Learning curves", [Plot("turnover-curves", figure, "Error by size of the training set.")]
    )


def flux_figure(fluxes: pd.DataFrame) -> "Figure":
    """Each source of the flux feature against the published one."""
    ours = fluxes.columns.drop("published")
    figure, panels = style.panels(len(ours), size=(4.4, 3.8))
    for axes, source in zip(panels, ours, strict=True):
        both = fluxes[["published", source]].dropna()
        style.scatter(axes, both["published"], both[source])
        rho = both.corr("spearman").iloc[0, 1]
        style.label(
            axes, "Published log10 flux", f"{source} log10 flux", f"ρ = {rho:.2f}, n = {len(both)}"
        )
    return figure


def _fluxes(tables: Mapping[str, pd.DataFrame]) -> ReportSection:
    figure = flux_figure(tables["fluxes"])
    variants = _with_spread(tables["flux_variants"], "flux")
    return ReportSection(
        "The flux feature",
        [
            Plot("turnover-flux", figure, "Directions that carry flux in both, with Spearman's ρ."),
            ReportTable(
                variants, "The random forest with each source of flux, on the same random folds."
            ),
            ReportTable(
                tables["flux_fits"], "Fitted against measured 13C fluxes (Gerosa et al. 2015)."
            ),
        ],
    )


def turnover_figure(turnover: pd.DataFrame) -> "Figure":
    """Histograms of the predicted and the measured turnover numbers."""
    figure, panels = style.panels(2)
    for axes, (target, title) in zip(panels, TARGETS.items(), strict=True):
        rows = turnover[turnover["kind"] == target]
        edges = np.histogram_bin_edges(np.log10(rows["turnover"]), 30)
        for k, source in enumerate(("predicted", "measured")):
            if len(values := np.log10(rows.loc[rows["source"] == source, "turnover"])):
                axes.stairs(
                    np.histogram(values, edges)[0], edges, color=style.colour(k), label=source
                )
        style.label(axes, "log10 of 1/s", "Reactions", title)
    style.legend(figure, {str(p.get_label()): p for axes in panels for p in axes.patches})
    return figure


def _predictions(turnover: pd.DataFrame, notes: Sequence[str]) -> ReportSection:
    figure = turnover_figure(turnover)
    shown = turnover[turnover["genes"] != ""].sort_values("imputed", kind="stable")
    columns = ["reaction", "direction", "kind", "turnover", "source", "low", "high", "imputed"]
    return ReportSection(
        "Turnover numbers",
        [
            *notes,
            Plot("turnover-values", figure, "Turnover numbers per subunit."),
            ReportTable(
                shown[columns],
                "In 1/s. low and high span the 90% interval of the prediction, and imputed is the"
                " share of features that was missing.",
                "turnover.parquet",
                15,
            ),
        ],
    )


def turnover_report(
    model: str, tables: Mapping[str, pd.DataFrame], held_out: pd.DataFrame, notes: Sequence[str]
) -> Report:
    sections = [
        _predictions(tables["turnover"], notes),
        _validation(tables, held_out),
        _importance(tables),
        _curves(tables["learning_curves"]),
        *([_fluxes(tables)] if "fluxes" in tables else []),
    ]
    subtitle = "After Heckmann et al. 2018, Nat Commun 9:5252"
    return Report(f"Turnover numbers of {model}", sections, subtitle, _answers(tables))
