"""Options whose bad values end in one line. Luigi's own kinds end in a traceback."""

import csv
import io
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import luigi

from catalog.sources import locate
from catalog.storage.files import absolute, split_sheet
from solvers.errors import EtcflowError, unknown
from tasks.luigi_internals import command_line

T = TypeVar("T")


def refuse(message: object) -> NoReturn:
    """Stop with a message. On the command line only SystemExit gets past Luigi's handlers."""
    if command_line():
        raise SystemExit(f"error: {message}")
    raise EtcflowError(str(message))


def explain(error: BaseException) -> str | None:
    """The message for an error that the user can act on; None for a fault of the program."""
    if isinstance(error, OSError) and error.filename:
        return f"cannot use {error.filename}: {error.strerror}"
    if isinstance(error, EtcflowError | SystemExit):
        return str(error).removeprefix("error: ")
    return None


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except (EtcflowError, OSError) as error:
        if message := explain(error):
            refuse(message)
        raise


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


class Option(luigi.Parameter[T]):
    """Checks values from the command line and from Python alike. None means "not given"."""

    def __init__(self, **options: Any) -> None:
        self.default = options.get("default")
        if options.get("description") and self.default not in (None, (), ""):
            options["description"] += f" (default: {self.serialize(self.default)})"
        super().__init__(positional=False, **options)

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        self.flag = flag(name)

    def convert(self, value: Any) -> Any:
        """The value in its one standard form, from text or from that form."""
        return str(value)

    def parse(self, x: Any) -> Any:
        return self.normalize(x)

    def normalize(self, x: Any) -> Any:
        with refusing():
            return None if x is None or x == "" else self.convert(x)

    def serialize(self, x: Any) -> str:
        return "" if x is None else str(x)


class Text(Option[Any]):
    pass


class Choice(Option[Any]):
    def __init__(self, choices: Sequence[str], **options: Any) -> None:
        self.choices = tuple(choices)
        options["description"] = f"{options.get('description', 'One of')}: {', '.join(choices)}"
        super().__init__(**options)

    def convert(self, value: Any) -> str:
        if value not in self.choices:
            refuse(unknown(self.flag.removeprefix("--"), str(value), self.choices))
        return str(value)


class Number(Option[Any]):
    """A finite number from `least` to `most`, inclusive."""

    kind: type = float
    noun = "a number"

    def __init__(self, least: float = -math.inf, most: float = math.inf, **options: Any) -> None:
        self.least, self.most = least, most
        super().__init__(**options)

    def convert(self, value: Any) -> Any:
        try:
            number = self.kind(str(value))
        except ValueError:
            number = math.nan
        if not (self.least <= number <= self.most and abs(number) < math.inf):
            limits = {"at least": self.least, "at most": self.most}
            within = " and ".join(f"{k} {v:,}" for k, v in limits.items() if math.isfinite(v))
            refuse(f"{self.flag} takes {self.noun}{within and ' of ' + within}, not {value!r}")
        return number


class Integer(Number):
    kind = int
    noun = "a whole number"


class Location(Option[Any]):
    """A path, made absolute so that it means the same to every worker."""

    def convert(self, value: Any) -> Path:
        return Path(os.path.expanduser(value)).resolve()


class InputFile(Option[Any]):
    """A file or folder that the task reads. A change in it makes the task's outputs stale."""

    def convert(self, value: Any) -> Path:
        return absolute(locate(value))


class NameOrFile(Option[Any]):
    """One of `names`, or else a file, which counts as an input. The value is always text."""

    def __init__(self, names: Sequence[str] = (), **options: Any) -> None:
        self.names = tuple(names)
        super().__init__(**options)

    def convert(self, value: Any) -> str:
        if value in self.names or not split_sheet(path := locate(value))[0].exists():
            return str(value)
        return str(absolute(path))


class StudyName(Option[Any]):
    """A built-in study, one of `others`, or the absolute path of a study file."""

    def __init__(self, others: Sequence[str] = (), **options: Any) -> None:
        self.others = tuple(others)
        super().__init__(**options)

    def convert(self, value: Any) -> str:
        from catalog.study.sources import study_name

        return str(value) if value in self.others else study_name(value)


class CommaList(Option[Any]):
    """`a,b,c` as a tuple, each part converted as `item` would. Quotes keep a comma in one."""

    def __init__(self, item: Option | None = None, **options: Any) -> None:
        self.item = item or Text()
        super().__init__(**options)

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        self.item.__set_name__(owner, name)

    def normalize(self, x: Any) -> tuple:
        parts = x or ()
        if isinstance(parts, str):
            parts = [
                p.strip() for row in csv.reader(x.splitlines(), skipinitialspace=True) for p in row
            ]
        return tuple(self.item.normalize(part) for part in parts if part != "")

    def serialize(self, x: Any) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="").writerow(x)
        return text.getvalue()
