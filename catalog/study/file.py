"""The keys of a study.toml."""

import hashlib
import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from catalog.storage.files import read_bytes
from catalog.study.errors import StudyErrors
from etcmodel.kcat_prior import KcatSettings
from etcmodel.parameters.maintenance import MaintenanceSettings
from etcmodel.parameters.shifts import ShiftSettings
from solvers.errors import EtcflowError, unknown

MAX_BYTES = 1_000_000

Positive = Annotated[float, Field(gt=0)]
Bound = Annotated[float, Field(allow_inf_nan=True, ge=-float("inf"))]  # infinite, but not NaN
Limits = dict[str, Annotated[Bound, Field(ge=0)]]  # on uptake, by exchange
Pair = Annotated[list[float], Field(min_length=2, max_length=2)]


def _weights(value: Any) -> Any:
    names = [value] if isinstance(value, str) else value
    plain = isinstance(names, list) and all(isinstance(name, str) for name in names)
    return dict.fromkeys(names, 1.0) if plain else value


def _shorthand(key: str) -> BeforeValidator:
    """Let a bare value stand for a table that has only this key."""
    return BeforeValidator(lambda value: value if isinstance(value, dict) else {key: value})


FluxSpec = Annotated[dict[str, float], BeforeValidator(_weights), Field(min_length=1)]
ByObservable = Annotated[dict[str, Positive], _shorthand("")]


class Section(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class MaintenanceSpec(Section):
    reaction: str | None = None
    base: Annotated[float, Field(ge=0)]
    step: float = 0.0
    midpoint: float = 0.0
    quartic: float = 0.0
    centre: float = 0.0
    clamp: Pair | None = None


class SaturationSpec(Section):
    mean: Positive
    sd: Positive | None = None


class YieldSpec(Section):
    mean: Annotated[float, Field(gt=0, le=1)]
    sd: Positive


class PriorSpec(Section):
    table: str | None = None
    best_celsius: Annotated[float, Field(gt=-30, lt=130)] | None = None
    best_from_data: bool = False
    unfolding: Literal["auto", "mesophile", "shifted"] = "auto"


class TurnoverSpec(Section):
    table: str
    kind: Literal["kappmax", "kcat"] | None = None
    celsius: float | None = None
    counts: Literal["subunits", "complexes"] | None = None
    pool_saturation: Positive | None = None
    clip: Pair | None = None
    measured_only: bool | None = None


class FitSpec(Section):
    """The blocks of parameters that a study may add, in the order in which they act."""

    maintenance: MaintenanceSettings | None = None
    shifts: ShiftSettings | None = None
    kcats: KcatSettings | None = None


class CultureSpec(Section):
    """What the study sets for all datasets, and a dataset may set for itself."""

    model: str | None = None
    pool: Positive | None = None
    medium: Limits = {}
    byproducts: list[str] | None = None
    not_secreted: list[str] = []
    knockouts: list[str] = []
    bounds: dict[str, Annotated[list[Bound], Field(min_length=2, max_length=2)]] = {}
    maintenance: Annotated[MaintenanceSpec, _shorthand("base")] | None = None


class DatasetSpec(CultureSpec):
    kind: Literal["batch", "chemostat"] = "batch"
    table: str
    strain: Annotated[str, Field(min_length=1)] | None = None
    cultures: bool = False
    celsius: Annotated[float, Field(gt=-30, lt=130)] | None = None
    uptake: Literal["predicted", "imposed"] = "predicted"
    media: dict[str, Limits] = {}
    group: str | None = None
    columns: dict[str, str] = {}
    where: dict[str, str] = {}
    ignore: list[str] = []
    observables: dict[str, FluxSpec] = {}
    dilution: Positive | None = None
    substrate: FluxSpec | None = None
    sd: ByObservable = {}
    relative_sd: ByObservable = {}
    min_sd: ByObservable = {}
    sd_covers_model_error: bool = False
    yield_prior: YieldSpec | None = None
    held_out: list[float] = []
    pooled_r2: bool = False
    synthetic: bool = False
    credit: str = ""

    @model_validator(mode="after")
    def _chemostat_keys(self) -> "DatasetSpec":
        if self.kind == "batch" and (self.dilution or self.substrate):
            raise ValueError('dilution and substrate need kind = "chemostat"')
        if self.kind == "chemostat" and self.yield_prior:
            raise ValueError("yield_prior is for batch cultures: a chemostat has the best yield")
        own = self.celsius is not None or self.uptake == "imposed" or self.media or self.group
        if own and not self.cultures:
            raise ValueError("celsius, uptake, media and group need cultures = true")
        return self


class StrainSpec(Section):
    """How a strain differs from the reference. Nine in ten changes lie within the last four."""

    genes: list[str] = []
    knockouts: list[str] = []
    stability_kelvin: Annotated[float, Field(ge=0, le=10)] | None = None
    optimum_kelvin: Annotated[float, Field(ge=0, le=10)] | None = None
    rate_fold: Annotated[float, Field(ge=1, le=5)] | None = None
    maintenance_fold: Annotated[float, Field(ge=1, le=5)] | None = None


class StudySpec(CultureSpec):
    name: str | None = None
    extends: str | None = None
    notes: list[str] = []
    pool_metabolite: str | None = None
    growth_reaction: str | None = None
    saturation: Annotated[SaturationSpec, _shorthand("mean")] | None = None
    prior: PriorSpec
    fit: FitSpec = Field(default_factory=FitSpec)
    panel: dict[str, FluxSpec] = {}
    turnover: TurnoverSpec | None = None
    reference_strain: str | None = None
    strains: dict[str, StrainSpec] = {}
    datasets: Annotated[dict[str, DatasetSpec], Field(min_length=1)]

    def checksum(self) -> str:
        """Of the values, so that comments, layout and a later release's new keys change nothing."""
        values = self.model_dump(exclude_defaults=True)
        return hashlib.sha256(json.dumps(values).encode()).hexdigest()


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_bytes(path, MAX_BYTES, "a study file").decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise EtcflowError(f"{path} is not a TOML file in UTF-8: {error}") from None


def validate(keys: Mapping[str, Any], path: Path) -> StudySpec:
    try:
        return StudySpec.model_validate(keys)
    except ValidationError as invalid:
        problems = StudyErrors()
        for error in invalid.errors():
            place = [str(part) for part in error["loc"] if part != ""]
            problems.add(f"{path}, {'.'.join(place)}: {_explain(error, place)}")
        raise problems.error() from None


def _keys_at(place: list[str]) -> list[str]:
    """The keys that the table at this place in a study file takes."""
    section: Any = StudySpec
    for key in place:
        if key in section.model_fields:  # the others are names that the user chose
            kinds = [section.model_fields[key].annotation]
            while not hasattr(kinds[0], "model_fields") or get_args(kinds[0]):
                kinds = [*kinds[1:], *get_args(kinds[0])]
            section = kinds[0]
    return list(section.model_fields)


def _explain(error: Mapping[str, Any], place: list[str]) -> str:
    if error["type"] == "extra_forbidden":
        return unknown("key", place[-1], _keys_at(place[:-1]))
    if error["type"] == "missing":
        return "this key is required"
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    expected = "should be a table" if error["type"] == "model_type" else error["msg"]
    return f"{expected.removeprefix('Input ')}, but is {str(error['input'])[:60]!r}"
