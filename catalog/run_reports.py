"""Reports on stored runs, from the tables that their analyses wrote."""

from pathlib import Path

from catalog.analyses import stacked, view
from catalog.runs.run import open_run
from etcmodel.report.page import Report
from etcmodel.report.run import ModelAnalyses, run_report
from etcmodel.report.variability import Intervals


def report_on_run(folder: Path, fva_file: str, fraction: float) -> Report:
    run = view(folder.name, open_run(folder))
    pca, clusters = (stacked([folder], file) for file in ("pca.parquet", "clusters.parquet"))
    model = None
    if run.study:
        fva = Intervals(stacked([folder], fva_file), fraction, fva_file)
        model = ModelAnalyses(stacked([folder], "fit.parquet"), fva)
    return run_report(run, pca, clusters, model)
