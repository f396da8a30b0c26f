"""A fit, written back into the user's own model."""

from functools import cached_property
from pathlib import Path

from catalog.runs.manifest import TOY, Manifest
from catalog.storage.files import write_bytes, write_text
from catalog.storage.ownership import require_own
from tasks.enzymes import COLDEST, HOTTEST, Question
from tasks.parameters import Integer, Location, Number, Text, refuse

COBRA, CUSTOM_KCATS, ABOUT = "cobrapy.json", "customKcats.tsv", "export.txt"


class ExportModel(Question):
    """The study's model in its own format, with the fitted kcats, for COBRApy and GECKO."""

    word = "export"

    temperature = Number(
        COLDEST, HOTTEST, default=None, description="In °C (default: that of the fastest growth)"
    )
    dataset = Text(default=None, description="Whose model to use (default: the first batch one)")
    on = Text(default=None, description="One of the dataset's media (default: its main one)")
    member = Integer(
        least=0, default=None, description="A row of particles.parquet (default: their median)"
    )
    into = Location(
        default=None, significant=False, description="A folder (default: one in the run's)"
    )

    @property
    def folder(self) -> Path:
        return self.into or super().folder

    @cached_property
    def writes(self) -> tuple[str, ...]:  # type: ignore[override]
        """The first has the suffix of the study's model file."""
        manifest = Manifest.read(self.run_dir)
        settings = manifest.settings
        if settings.study == TOY:
            refuse(f"{self.run_dir} is a run on the toy problem, which has no model")
        spec = manifest.unchanged_record(self.run_dir).file(settings.study).spec
        fitted = {n: d for n, d in spec.datasets.items() if n in (settings.datasets or [n])}
        default = min(fitted.values(), key=lambda dataset: dataset.kind == "chemostat")
        model = str(fitted.get(self.dataset, default).model or spec.model)
        suffix = Path(model.lower().removesuffix(".gz")).suffix
        return f"fitted-model{suffix}", COBRA, CUSTOM_KCATS, ABOUT

    def is_done(self) -> bool:
        # Models and kcats are files that people curate, so an edited one is no longer ours.
        require_own(self.folder, self.get_task_family(), self.paths, "--into")
        for path in self.entry.edited(self.paths):
            refuse(f"{path} has been edited since it was exported: move it, or give another --into")
        return super().is_done()

    def work(self) -> None:
        from catalog.export import exported
        from etcmodel.network.writers.cobra import to_json

        run = self.open_run()
        with run.evaluator(**self.placement()) as evaluator:
            model, cautions = exported(
                run, evaluator, self.temperature, self.dataset, self.on, self.member
            )
        own, cobra, kcats, about = self.paths
        write_bytes(own, model.written.content)
        write_bytes(cobra, to_json(model.for_cobrapy()))
        write_text(kcats, model.custom_kcats())
        lines = [*(f"caution: {text}" for text in cautions), model.description]
        write_text(about, "\n".join(lines) + "\n")

    def summary(self) -> str:
        own, cobra, kcats, about = self.paths
        lines = [about.read_text("utf-8").strip(), f"Model:   {own}", f"COBRApy: {cobra}"]
        return "\n".join(lines + [f"GECKO:   {kcats}"] * (kcats.read_bytes().count(b"\n") > 1))
