"""A study and the size of each input. The files are made when a command first names them."""

import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import catalog
from benchmarks.interfaces import inputs
from benchmarks.interfaces.process import LUIGI, Cost, measure
from catalog.runs.manifest import RESULTS, TOY
from catalog.sources import fetch
from catalog.study.new import new_study
from catalog.study.sources import study_path
from etcmodel import read_model
from etcmodel.checks import check_study

TILE = "eciML1515_batch.mat"
MADE = ("human", "tiled", "own")  # the studies that NewStudy makes
SEARCH = (
    "--study {study} --method {method} --population {population} --generations {generations} "
    "--seed {seed}"
)


@dataclass(frozen=True)
class Case:
    """`{name}` in a command stands for the field or property of that name."""

    scratch: Path
    seed: int
    base: str = "demo"  # a built-in study, or "tables", or one of MADE
    given_run: Path | None = None
    method: str = "gauss-newton"
    population: int = 16
    generations: int = 5
    particles: int = 100
    samples: int = 20
    runs: int = 2
    temperatures: int = 12
    replicates: int = 1
    datasets: int = 1
    strains: int = 1
    media: int = 1
    tiles: int = 1
    reactions: int = 10
    labels: int = 250
    environments: int = 1000

    def filled(self, template: str) -> str:
        return template.format_map(self)  # type: ignore[arg-type]

    def measure(self, text: str, empty_cache: bool = False) -> Cost:
        """A task with its options, or else Python code."""
        if text[0].isupper():
            command = [*LUIGI, *shlex.split(text), "--local-scheduler"]
        else:
            command = [sys.executable, "-c", text]
        variables = {"ETCFLOW_CACHE": str(self.new)} if empty_cache else {}
        return measure(command, self.scratch, variables)

    def __getitem__(self, name: str) -> object:
        return getattr(self, name)

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        if not (path := self.scratch / name).exists():
            make(path)
        return path

    @property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @property
    def _name(self) -> str:
        sizes = (self.tiles, self.datasets, self.strains, self.media, self.temperatures)
        ending = "".join(f"-{size}" for size in (*sizes, self.replicates))
        return self.base + ending * (self.base in (*MADE, "tables"))

    @property
    def new(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @property
    def model(self) -> Path:
        if self.base == "tiled":
            return self._made(
                f"tiled-{self.tiles}.json",
                lambda path: path.write_text(
                    inputs.tiled(read_model(fetch("models", TILE)), self.tiles)
                ),
            )
        public = {
            "yeast": ("yeast", "ecYeast7_v1.0_batch_minimal_thermo.mat"),
            "human": ("organisms", "ecHumanGEM_batch.mat"),
            "ecoli": ("models", TILE),
        }
        demo = study_path("demo").with_name("model.json")
        return fetch(*public[self.base]) if self.base in public else demo

    @property
    def growth(self) -> Path:
        def write(path: Path) -> None:
            peak = 0.8 * read_model(self.model).max_growth()
            table = inputs.growth_table(peak, self.temperatures, self.replicates, self._rng)
            inputs.varied(table, self.strains, self.media).to_csv(path, index=False)

        return self._made(f"{self._name}-{self.temperatures}-{self.replicates}.csv", write)

    @property
    def study(self) -> str:
        """With its networks in the cache."""
        study: str | Path = self.base
        if study == TOY:
            return TOY
        if self.base in MADE:
            study = self._made(self._name, lambda path: new_study(self.model, self.growth, path))
        elif self.base == "tables":
            shape = 0.35, self.temperatures, self.replicates, self._rng
            tables = [inputs.growth_table(*shape) for _ in range(self.datasets)]
            study = self._made(self._name, lambda path: inputs.write_demo_study(path, tables))
        self._made(
            f"{self._name}.checked",
            lambda path: path.write_text(str(check_study(catalog.load_study(study)))),
        )
        return str(study)

    def _particle_file(self, ending: str) -> Path:
        def write(path: Path) -> None:
            study = catalog.load_study(self.study)
            table = study.frame(study.prior.draw(self._rng, self.particles))
            getattr(table, f"to_{ending}")(path)

        return self._made(f"{self._name}-{self.particles}.{ending}", write)

    @property
    def parquet(self) -> Path:
        return self._particle_file("parquet")

    @property
    def csv(self) -> Path:
        return self._particle_file("csv")

    @property
    def search(self) -> str:
        return self.filled(SEARCH)

    @property
    def stored(self) -> Path:
        """A finished search, to be read only."""
        return self.given_run or self._made(
            f"{self._name}-{self.method}-{self.population}-{self.generations}-{self.seed}",
            lambda path: self.measure(f"Search {self.search} --run-dir {shlex.quote(str(path))}"),
        )

    @property
    def run(self) -> Path:
        """A copy of that search, without any analysis."""
        copy = shutil.copytree(self.stored, self.new / "run")
        for table in copy.glob("*.parquet"):
            if table.stem not in RESULTS:
                table.unlink()
        return copy

    @property
    def stored_runs(self) -> str:
        others = (replace(self, seed=self.seed + n, given_run=None) for n in range(self.runs))
        return ",".join(str(other.stored) for other in others)

    @property
    def reaction_ids(self) -> str:
        known = catalog.load_study(self.study).datasets[0].network.reactions
        return ",".join(self._rng.choice(known, self.reactions, replace=False))

    @property
    def celsius_list(self) -> str:
        return ",".join(map(str, np.linspace(15, 42, self.temperatures).round(3)))

    @property
    def kcats(self) -> Path:
        return self._made(
            f"kcats-{self.labels}.csv",
            lambda path: inputs.kcat_labels(self.labels, self._rng).to_csv(path, index=False),
        )
