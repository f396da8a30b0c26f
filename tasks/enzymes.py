"""Questions about enzymes, put to a finished run."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from tasks.analyses import RunTask
from tasks.parameters import Choice, CommaList, Integer, Number, Option, Text, refuse
from tasks.task import digest

if TYPE_CHECKING:
    from etcmodel.report.page import Caution

COLDEST, HOTTEST, LARGEST_SHIFT = -20, 130, 100  # °C, °C, K
MOST_MEMBERS = 10_000


class Question(RunTask):
    """Each set of options has a folder of its own in the run's, with tables and a report."""

    word: ClassVar[str] = ""

    def settings(self) -> dict[str, str]:
        # A question that does not use these options keeps the folder that it had before them.
        unused = {name for name in ("on", "by") if not getattr(self, name, None)}
        return {name: text for name, text in super().settings().items() if name not in unused}

    @property
    def folder(self) -> Path:
        return Path(self.run_dir, f"{self.word}-{digest(self.settings())}")

    def with_cautions(self, cautions: "Iterable[Caution]", answer: str) -> str:
        """The summary. The run's notices are read afresh, since its files may have been edited."""
        from catalog.results.analyses import run_notices
        from catalog.results.summary import describe_cautions

        texts = [*(caution.text for caution in cautions), *run_notices(self.open_run())]
        return self.pointing_to_report(*describe_cautions(dict.fromkeys(texts)), answer)


class Rescue(Question):
    """Which enzymes, alone and one after another, would raise growth most."""

    word, writes = "rescue", ("rescue.parquet", "report.html")

    temperature = Number(
        COLDEST, HOTTEST, default=None, description="In °C (default: the dataset's hottest)"
    )
    dataset = Text(default=None, description="Whose medium to use (default: the first batch one)")
    on = Text(default=None, description="One of the dataset's media (default: its main one)")
    change = Choice(
        ("tm", "tm-topt", "burden"),
        default="tm",
        description="Shift an enzyme's Tm, shift its Tm and Topt, or set its burden to 1",
    )
    shift = Number(-LARGEST_SHIFT, LARGEST_SHIFT, default=10.0, description="In K")
    steps = Integer(1, 100, default=3, description="Enzymes to change one after another")
    samples = Integer(1, MOST_MEMBERS, default=64, description="Fitted particles, and prior draws")

    def work(self) -> None:
        from catalog.enzyme_answers import ensemble_of
        from etcmodel.analysis.rescue import rescue
        from etcmodel.report.enzymes.rescue import rescue_report

        run = self.open_run()
        asked = (self.temperature, self.dataset, self.change, self.shift, self.steps)
        with run.evaluator(**self.placement()) as evaluator:
            ensemble = ensemble_of(run, evaluator, self.samples)
            table = rescue(ensemble, *asked, self.samples, self.on)
        self.write(table)
        self.write_report(rescue_report(table, run.folder.name))

    def summary(self) -> str:
        from etcmodel.report.enzymes.rescue import rescue_answer, rescue_cautions

        table = self.read(self.writes[0])
        return self.with_cautions(rescue_cautions(table), str(rescue_answer(table)))


class Shift(Option[Any]):
    """`ERG1=5`: an enzyme and a number of kelvin."""

    def convert(self, value: Any) -> str:
        name, _, number = (part.strip() for part in str(value).rpartition("="))
        if not name:
            refuse(f"{self.flag} takes ENZYME=KELVIN, separated by commas, not {value!r}")
        kelvin = Number(-LARGEST_SHIFT, LARGEST_SHIFT)
        kelvin.flag = f"{self.flag} {name}"
        return f"{name}={kelvin.convert(number)}"


class WhatIf(Question):
    """Predictions with intervals for other temperatures, media, knock-outs and enzymes."""

    word, writes = "what-if", ("what_if.parquet", "report.html")

    temperatures = CommaList(
        Number(COLDEST, HOTTEST), default=(), description="In °C, as a,b (default: a grid)"
    )
    dataset = Text(
        default=None, description="The experiment to vary (default: the first batch one)"
    )
    on = Text(default=None, description="One of the dataset's media (default: its main one)")
    medium = Text(default=None, description="Uptake limits to change, as glucose=0,ethanol=10")
    knockouts = CommaList(default=(), description="Genes, enzymes or reactions to remove, as a,b")
    tm_shifts = CommaList(Shift(), default=(), description="Shifts of Tm in K, as a=5,b=-3")
    topt_shifts = CommaList(Shift(), default=(), description="Shifts of Topt in K, likewise")
    samples = Integer(1, MOST_MEMBERS, default=128, description="Fitted particles to use")

    @property
    def limits(self) -> dict[str, float]:
        from catalog.study.medium import parse_medium

        return parse_medium(self.medium or "")

    def sources(self) -> dict[str, str]:
        return {**super().sources(), "medium": digest(self.limits)}  # it may come from a file

    def work(self) -> None:
        from catalog.enzyme_answers import ensemble_of
        from etcmodel.analysis.what_if import Scenario, what_if
        from etcmodel.report.enzymes.what_if import what_if_report

        shifts = map(_by_enzyme, (self.tm_shifts, self.topt_shifts))
        scenario = Scenario(self.limits, self.knockouts, *shifts)
        run = self.open_run()
        with run.evaluator(**self.placement()) as evaluator:
            ensemble = ensemble_of(run, evaluator, self.samples)
            table = what_if(ensemble, scenario, self.temperatures, self.dataset, self.on)
        self.write(table)
        self.write_report(what_if_report(table, run.folder.name))

    def summary(self) -> str:
        from etcmodel.report.enzymes.what_if import prediction_rows, what_if_cautions

        table = self.read(self.writes[0])
        rows = prediction_rows(table).to_string(index=False, max_rows=30)
        return self.with_cautions(what_if_cautions(table), rows)


def _by_enzyme(shifts: tuple[str, ...]) -> dict[str, float]:
    found: dict[str, float] = {}
    for name, _, kelvin in (shift.rpartition("=") for shift in shifts):
        if name in found:
            refuse(f"{name!r} has two shifts: keep one")
        found[name] = float(kelvin)
    return found
