"""Questions about enzymes, put to a finished run."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import luigi

from tasks.analyses import RunTask
from tasks.parameters import Choice, CommaList, Integer, Number, Option, Text, refuse
from tasks.task import digest

if TYPE_CHECKING:
    from etcmodel.analysis.scenario import Scenario
    from etcmodel.report.page import Caution

COLDEST, HOTTEST, LARGEST_SHIFT = -20, 130, 100  # °C, °C, K
MOST_MEMBERS = 10_000
LARGEST_FOLD = 1_000_000


class Question(RunTask):
    """Each set of options has a folder of its own in the run's, with tables and a report."""

    word: ClassVar[str] = ""
    # A question that leaves these at their defaults keeps the folder that it had before them.
    optional: ClassVar[tuple[str, ...]] = ("on", "by")

    def settings(self) -> dict[str, str]:
        defaults = {
            name: option.default for name, option in self.get_params() if name in self.optional
        }
        unused = {name for name, default in defaults.items() if getattr(self, name) == default}
        return {name: text for name, text in super().settings().items() if name not in unused}

    @property
    def folder(self) -> Path:
        return Path(self.run_dir, f"{self.word}-{digest(self.settings())}")

    def with_cautions(self, cautions: "Iterable[Caution]", answer: str) -> str:
        """The summary. The run's notices are read afresh, since its files may have been edited."""
        from catalog.results.summary import describe_cautions

        texts = [*(caution.text for caution in cautions), *self.notices()]
        return self.pointing_to_report(*describe_cautions(dict.fromkeys(texts)), answer)

    def notices(self) -> list[str]:
        from catalog.results.analyses import run_notices

        return run_notices(self.open_run())


class Rescue(Question):
    """Which steps and enzymes would raise growth or a product most, or which set reaches a goal."""

    word = "rescue"
    optional = ("on", "fold", "product", "growth_share", "hotter", "goal", "most_changes")

    temperature = Number(
        COLDEST, HOTTEST, default=None, description="In °C (default: chosen from the dataset's)"
    )
    dataset = Text(default=None, description="Whose medium to use (default: the first batch one)")
    on = Text(default=None, description="One of the dataset's media (default: its main one)")
    change = Choice(
        ("tm", "tm-topt", "burden", "kcat"),
        default="tm",
        description="Shift an enzyme's Tm, or its Tm and Topt, set its burden to 1, or speed it up",
    )
    shift = Number(-LARGEST_SHIFT, LARGEST_SHIFT, default=10.0, description="In K")
    fold = Number(1, LARGEST_FOLD, default=2.0, description="The factor on a kcat")
    steps = Integer(1, 100, default=3, description="Enzymes to change one after another")
    product = Text(default=None, description="An exchange or metabolite to raise in growth's place")
    growth_share = Number(0, 1, default=0.5, description="Of today's growth, kept beside a product")
    hotter = Number(
        -LARGEST_SHIFT, LARGEST_SHIFT, default=None, description="A goal: today's, so many K hotter"
    )
    goal = Number(0, 1000, default=None, description="A goal: this multiple of today's")
    most_changes = Integer(1, 200, default=20, description="The largest set to try for a goal")
    samples = Integer(
        1, MOST_MEMBERS, default=64, description="Fitted particles, and as many to compare with"
    )

    @property
    def has_goal(self) -> bool:
        return self.hotter is not None or self.goal is not None

    @property
    def writes(self) -> tuple[str, ...]:
        if self.has_goal:
            return "design.parquet", "report.html"
        return (
            "rescue.parquet",
            "rescue_by_step.parquet",
            "rescue_by_pathway.parquet",
            "report.html",
        )

    def work(self) -> None:
        from catalog.enzyme_answers import rescued
        from etcmodel.report.enzymes.design import design_report
        from etcmodel.report.enzymes.rescue import rescue_report

        run = self.open_run()
        names = ("dataset", "change", "shift", "steps", "samples", *self.optional)
        options = {name: getattr(self, name) for name in names}
        with run.evaluator(**self.placement()) as evaluator:
            tables = [
                rescued(run, evaluator, celsius=self.temperature, by=by, **options)
                for by in ("gene", "step", "pathway")[: len(self.writes) - 1]
            ]
        self.write(*tables)
        report = design_report if self.has_goal else rescue_report
        self.write_report(report(tables[0], run.folder.name, *tables[1:]))

    def summary(self) -> str:
        from etcmodel.report.enzymes.design import design_answer, design_cautions
        from etcmodel.report.enzymes.rescue import rescue_answers, rescue_cautions

        table, *others = map(self.read, self.writes[:-1])
        if self.has_goal:
            return self.with_cautions(design_cautions(table), str(design_answer(table)))
        answers = "\n".join(map(str, rescue_answers(table, *others)))
        return self.with_cautions(rescue_cautions(table), answers)


class Pair(Option[Any]):
    """`ERG1=5`: a name and a number. `form` says what each is."""

    def __init__(self, form: str, least: float, most: float) -> None:
        self.form, self.limits = form, (least, most)
        super().__init__()

    def convert(self, value: Any) -> str:
        name, _, text = (part.strip() for part in str(value).rpartition("="))
        if not name:
            refuse(
                f"{self.flag} takes {self.form}, separated by commas, not {value!r}. Quotes keep "
                """a comma in a name, as in '"ADE5,7"=2'"""
            )
        number = Number(*self.limits)
        number.flag = f"{self.flag} {name}"
        return f"{name}={number.convert(text)}"


def _pairs(form: str, least: float, most: float, description: str) -> CommaList:
    return CommaList(Pair(form, least, most), default=(), description=description)


class Changes(luigi.Task):
    """What differs from the experiment that was done."""

    medium = Text(default=None, description="Uptake limits to change, as glucose=0,ethanol=10")
    knockouts = CommaList(default=(), description="Genes, enzymes or reactions to remove, as a,b")
    tm_shifts = _pairs(
        "ENZYME=KELVIN", -LARGEST_SHIFT, LARGEST_SHIFT, "Shifts of Tm in K, as a=5,b=-3"
    )
    topt_shifts = _pairs(
        "ENZYME=KELVIN", -LARGEST_SHIFT, LARGEST_SHIFT, "Shifts of Topt in K, likewise"
    )
    kcat_factors = _pairs("ENZYME=FACTOR", 0, LARGEST_FOLD, "Factors on kcats, as a=2,b=0.5")
    expression = _pairs("ENZYME=LEVEL", 0, 1000, "Fixed levels of enzymes in mg/gDW, as a=1.5")
    secretion = _pairs("PRODUCT=RATE", 0, 1000, "Forced secretion in mmol/gDW/h, as glycerol=2")

    @property
    def limits(self) -> dict[str, float]:
        from catalog.study.medium import parse_medium

        return parse_medium(self.medium or "")

    @property
    def scenario(self) -> "Scenario":
        from etcmodel.analysis.scenario import Scenario

        pairs = self.tm_shifts, self.topt_shifts, self.kcat_factors, self.expression, self.secretion
        return Scenario(self.limits, self.knockouts, *map(_by_name, pairs))


class WhatIf(Changes, Question):
    """Growth and fluxes at other temperatures, in other media, and with other enzymes."""

    word, writes = "what-if", ("what_if.parquet", "fluxes.parquet", "report.html")
    optional = ("on", "kcat_factors", "expression", "secretion")

    temperatures = CommaList(
        Number(COLDEST, HOTTEST), default=(), description="In °C, as a,b (default: a grid)"
    )
    dataset = Text(
        default=None, description="The experiment to vary (default: the first batch one)"
    )
    on = Text(default=None, description="One of the dataset's media (default: its main one)")
    samples = Integer(1, MOST_MEMBERS, default=128, description="Fitted particles to use")

    def sources(self) -> dict[str, str]:
        return {**super().sources(), "medium": digest(self.limits)}  # it may come from a file

    def work(self) -> None:
        from catalog.enzyme_answers import ensemble_of
        from etcmodel.analysis.what_if import split_fluxes, what_if
        from etcmodel.report.enzymes.what_if import what_if_report

        asked, run = (self.scenario, self.temperatures, self.dataset, self.on), self.open_run()
        with run.evaluator(**self.placement()) as evaluator:
            ensemble = ensemble_of(run, evaluator, self.samples)
            table, fluxes = split_fluxes(what_if(ensemble, *asked, fluxes=True))
        self.write(table, fluxes)
        self.write_report(what_if_report(table, run.folder.name, fluxes))

    def summary(self) -> str:
        from etcmodel.report.enzymes.what_if import what_if_cautions, what_if_text

        table, fluxes = map(self.read, self.writes[:2])
        return self.with_cautions(what_if_cautions(table), what_if_text(table, fluxes))


def _by_name(pairs: tuple[str, ...]) -> dict[str, float]:
    found: dict[str, float] = {}
    for name, _, number in (pair.rpartition("=") for pair in pairs):
        if name in found:
            refuse(f"{name!r} has two values: keep one")
        found[name] = float(number)
    return found
