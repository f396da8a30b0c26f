"""Learning turnover numbers. Each step is a task, so a stopped command resumes at the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from catalog.storage.files import write_text
from tasks.base import Computing, FolderTask
from tasks.parameters import Choice, CommaList, InputFile, Integer, Number
from tasks.task import digest, say

if TYPE_CHECKING:
    import pandas as pd

    from etcmodel.turnover.examples import Examples, Mapper

TARGETS = ("kappmax", "kcat")
TRAINING, NOTES = "steps/training.parquet", "steps/notes.txt"


class MappingTask(Computing, FolderTask):
    """A task whose work needs no state in the workers."""

    @contextmanager
    def mapper(self) -> "Iterator[Mapper]":
        """Like `map`, over this task's processes or cluster."""
        from etcmodel.evaluation.executors import Workers

        with Workers(lambda: None, **self.placement()) as workers:
            yield lambda function, items: workers.map(lambda _, item: function(item), items)


class TurnoverTask(MappingTask):
    """The options that describe a model, its features and its labels."""

    model = InputFile(default=None, description="A model file (default: E. coli's iML1515)")
    sequences = InputFile(default=None, description="FASTA file of the model's proteins")
    structures = InputFile(default=None, description="Folder of PDB or mmCIF files")
    features = CommaList(
        InputFile(), default=(), description="Tables of features, by reaction, gene or metabolite"
    )
    labels = InputFile(default=None, description="Table of measured kcat or kappmax, by reaction")
    proteomics = InputFile(default=None, description="Abundances by gene and condition")
    fluxes = InputFile(default=None, description="Measured fluxes by reaction and condition")
    celsius = Number(-30, 130, default=None, description="Temperature of your measurements")
    environments = Integer(
        0, 10**7, default=2000, description="Random environments for the flux; 0 samples none"
    )
    seed = Integer(0, default=0, description="Seed of all random choices")


class BuildFeatures(TurnoverTask):
    """Compute the features of a model's reactions, and pair the labels with theirs."""

    writes = ("features.parquet", TRAINING, NOTES)

    def work(self) -> None:
        from catalog.turnover.features import named_levels
        from catalog.turnover.inputs import Inputs, prepare

        say("Computing features")
        inputs = Inputs(**{name: getattr(self, name) for name in Inputs.__dataclass_fields__})
        with self.mapper() as mapper:
            rows, training, notes = prepare(inputs, mapper)
        self.write(named_levels(rows), training)
        write_text(self.folder / NOTES, "\n".join(notes))


class Learning(TurnoverTask):
    """A step that starts from the features."""

    repeats = Integer(1, 100, default=5, description="Repeats of the 5-fold cross-validation")
    permutations = Integer(
        1, 100_000, default=500, description="Shuffles of the labels behind each p-value"
    )

    def requires(self) -> Any:
        return self.clone(BuildFeatures, run_dir=self.folder)

    def examples(self, target: str) -> "Examples":
        from etcmodel.turnover.learning.training import examples_of

        return examples_of(self.read(TRAINING), target)


class TargetStep(Learning):
    target = Choice(TARGETS, description="The kind of turnover number")
    tables: tuple[str, ...] = ()

    @property
    def writes(self) -> tuple[str, ...]:
        return tuple(step_file(name, self.target) for name in self.tables)


def step_file(table: str, target: str) -> str:
    return f"steps/{table}-{target}.parquet"


class ValidateTurnover(TargetStep):
    """Predict every label from the others, on random folds and on folds grouped by enzyme."""

    tables = ("held_out",)

    def work(self) -> None:
        import pandas as pd

        from etcmodel.turnover.learning.validation import KINDS, cross_validate

        say(f"Cross-validating {self.target}")
        examples = self.examples(self.target)
        with self.mapper() as mapper:
            parts = [cross_validate(examples, k, self.repeats, self.seed, mapper) for k in KINDS]
        self.write(pd.concat(parts, ignore_index=True))


class ExplainTurnover(TargetStep):
    """Rank the features, and draw learning curves."""

    tables = ("importance", "learning_curves")

    def work(self) -> None:
        from etcmodel.turnover.learning.curves import learning_curves
        from etcmodel.turnover.learning.importance import importance

        say(f"Ranking the features of {self.target}")
        examples = self.examples(self.target)
        with self.mapper() as mapper:
            ranks = importance(examples, self.permutations, self.seed, mapper)
            self.write(ranks, learning_curves(examples, self.seed, mapper))


class CompareFluxes(Learning):
    """Learn from sampled, published and 13C-fitted fluxes of iML1515 in turn."""

    writes = ("fluxes.parquet", "flux_fits.parquet", "flux_variants.parquet")

    def work(self) -> None:
        import pandas as pd

        from catalog.turnover.inputs import flux_sources
        from etcmodel.turnover.learning.validation import flux_variants

        say("Fitting 13C fluxes")
        with self.mapper() as mapper:
            rows = self.read("features.parquet") if self.environments else None
            fluxes, fits = flux_sources(rows, mapper)
            variants = [
                flux_variants(self.examples(target), fluxes, self.repeats, self.seed, mapper)
                for target in TARGETS
            ]
        self.write(fluxes, fits, pd.concat(variants))


class LearnTurnover(Learning):
    """Learn kapp,max and kcat from features, and predict both for every reaction of a model."""

    exclusive = True
    writes = (
        "turnover.parquet",
        "validation.parquet",
        "imputation.parquet",
        "intervals.parquet",
        "importance.parquet",
        "learning_curves.parquet",
        "partial_dependence.parquet",
        "report.html",
    )

    def folder_name(self) -> str:
        return f"turnover-{self.model.stem if self.model else 'iML1515'}-{digest(self.settings())}"

    def requires(self) -> Any:
        steps = [
            self.clone(step, run_dir=self.folder, target=target)
            for step in (ValidateTurnover, ExplainTurnover)
            for target in TARGETS
        ]
        extra = [] if self.model else [self.clone(CompareFluxes, run_dir=self.folder)]
        return [super().requires(), *steps, *extra]

    def notes(self) -> list[str]:
        return (self.folder / NOTES).read_text("utf-8").splitlines()

    def gathered(self, table: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.concat([self.read(step_file(table, t)) for t in TARGETS], ignore_index=True)

    def work(self) -> None:
        from catalog.turnover.features import coded_levels
        from etcmodel.report.turnover import turnover_report
        from etcmodel.turnover.learning.predictions import conclude

        say("Predicting")
        rows, held_out = coded_levels(self.read("features.parquet")), self.gathered("held_out")
        with self.mapper() as mapper:
            tables = conclude(rows, self.read(TRAINING), held_out, self.repeats, self.seed, mapper)
        tables |= {name: self.gathered(name) for name in ExplainTurnover.tables}
        self.write_named(tables)
        for name in () if self.model else CompareFluxes.writes:
            tables[name.removesuffix(".parquet")] = self.read(name)
        title = self.model.name if self.model else "iML1515"
        self.write_report(turnover_report(title, tables, held_out, self.notes()))

    def summary(self) -> str:
        from etcmodel.turnover.summary import describe

        lines = describe(self.read("turnover.parquet"), self.read("imputation.parquet"))
        return self.pointing_to_report(*self.notes(), *lines)
