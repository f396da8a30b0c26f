"""Predicting E. coli's proteome from turnover numbers."""

import luigi

from tasks.parameters import Choice, CommaList, NameOrFile
from tasks.turnover import MappingTask

VECTORS = ("learned", "kcat-median", "kcat-ml", "kappmax-median", "kappmax-ml")


class PredictProteome(MappingTask):
    """Predict E. coli's proteome on 11 carbon sources, and compare it with Schmidt et al. 2016."""

    method = Choice(("moment", "me"), default="moment", description="The model of allocation")
    turnover = CommaList(
        NameOrFile(VECTORS),
        default=("learned",),
        description=f"Vectors to set beside the paper's four: tables, or {', '.join(VECTORS)}",
    )
    gluconate_bypass = luigi.BoolParameter(
        description="Leave the ME model's periplasmic glucose dehydrogenase open"
    )

    writes = ("proteome.parquet", "errors.parquet", "reductions.parquet", "report.html")

    def work(self) -> None:
        from catalog.turnover import schmidt
        from catalog.turnover.vectors import load_vectors
        from etcmodel.report.proteome import proteome_report
        from etcmodel.turnover.proteome.comparison import assess, predict

        notes: list[str] = []
        me = self.method == "me"
        setup = schmidt.me_setup(self.gluconate_bypass) if me else schmidt.moment_setup()
        with self.mapper() as mapper:
            vectors = load_vectors(self.turnover, notes, mapper, per_complex=me)
            predicted = predict(setup.build, vectors, schmidt.SOURCES, mapper)
        measured = schmidt.measured_mass()
        tables = assess(predicted, measured, setup.excluded, self.method)
        self.write(*tables)
        self.write_report(proteome_report(self.method, *tables, notes))

    def summary(self) -> str:
        from etcmodel.turnover.summary import describe_proteomes

        lines = describe_proteomes(self.read("errors.parquet"), self.read("reductions.parquet"))
        return self.pointing_to_report(*lines)
