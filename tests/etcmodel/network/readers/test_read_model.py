import gzip
import re
import struct
import zlib

import numpy as np
import pytest

from etcmodel.network.readers import read_model
from solvers.errors import EtcflowError
from tests.model_toys import DIALECTS, TOY_GROWTH, read, saved, toy, write
from tests.processes import modules_after

FORMS = ["json", "raven-yml", "cobra-yml", "mat", "xml"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dialect", [name for name in DIALECTS if name != "ecmpy"])
def test_every_dialect_in_every_format(tmp_path, dialect, form):
    network = read(toy(dialect), tmp_path, form)
    assert network.dialect == DIALECTS[dialect]
    assert network.max_growth() == pytest.approx(TOY_GROWTH)
    assert network.formulas["glc"] == "C6H12O6"
    if dialect.startswith("gecko"):
        assert [(e.id, e.gene) for e in network.enzymes] == [(f"P{k}", f"gP{k}") for k in "12345"]


@pytest.mark.parametrize("form", FORMS)
def test_gzip(tmp_path, form):
    plain = write(toy("gecko3"), tmp_path, form)
    packed = saved(tmp_path, plain.name.upper() + ".gz", gzip.compress(plain.read_bytes()))
    assert read_model(packed).max_growth() == pytest.approx(TOY_GROWTH)


@pytest.mark.parametrize("form", ["json", "raven-yml", "xml"])
def test_files_saved_on_windows(tmp_path, form):
    path = write(toy("gecko3"), tmp_path, form)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_model(path).max_growth() == pytest.approx(TOY_GROWTH)


def mat_declaring(size):
    body = zlib.compress(struct.pack("<II", 14, size))
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(body)) + body


def mat_of_cells(depth, side=1):
    """Cell arrays of `side` × `side`, each of which holds the next."""
    cell = struct.pack("<IIIIIIiiII", 6, 8, 1, 0, 5, 8, side, side, 1, 0)
    tags = (struct.pack("<II", 14, 48 * k) for k in range(depth, -1, -1))
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + cell.join(tags)


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(60))
REFUSALS = {
    "model.csv": ("a,b", "expected a model file ending in"),
    "empty.json": ("", "not valid JSON"),
    "empty.yml": ("", "expected a COBRA model"),
    "empty.xml": ("", "not valid XML"),
    "empty.mat": ("", "not a readable MAT file"),
    "other.json": ("[1, 2]", "should be a map"),
    "page.xml": ("<html/>", "not an SBML model"),
    "pointer.mat": ("version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    "hdf5.mat": ("MATLAB 7.3 MAT-file".ljust(600), "'-v7'"),
    "broken.xml.gz": ("<sbml/>", "cannot read"),
    "indent.yml": ("a:\n    b: 1\n  c: 2\n", "not valid YAML.*line 3"),
    "aliases.yml": (ALIASES, "aliases may stand for at most"),
    "deep.yml": ("- " * 200_000, "nested more than"),
    "flow.yml": ("[" * 200_000, "nest"),
    "deep.json": ("[" * 200_000, "nested more than"),
    "deep.xml": ("<a>" * 200_000, "nested more than"),
    "entity.xml": ('<!DOCTYPE s [<!ENTITY a "aa">]><sbml>&a;</sbml>', "DOCTYPE"),
    "deep.mat": (mat_of_cells(100_000), "nested more than"),
    "hollow.mat": (mat_of_cells(1, 10_000), "declares 10000 × 10000"),
    "maps.json": ('{"a":' * 200_000, "nested more than"),
    "large.mat": (mat_declaring(2**31), "at most 512 MB"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_what_is_no_model_is_refused_with_the_cause(tmp_path, name):
    content, message = REFUSALS[name]
    with pytest.raises(EtcflowError, match=f"{name}: .*{message}"):
        read_model(saved(tmp_path, name, content))


def test_a_missing_or_oversized_file(tmp_path):
    with pytest.raises(EtcflowError, match="No such file"):
        read_model(tmp_path / "absent.mat")
    megabyte = gzip.compress(bytes(1 << 20))
    with pytest.raises(EtcflowError, match="at most 200 MB"):
        read_model(saved(tmp_path, "m.json.gz", megabyte * 5000))


@pytest.mark.parametrize("form", ["json", "raven-yml", "xml"])
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, form):
    path = write(toy("light"), tmp_path, form)
    words = re.findall(r"\w+|\W", path.read_text())
    generator = np.random.default_rng(0)
    refused = 0
    for _ in range(150):
        damaged = words.copy()
        damaged[generator.integers(len(words))] = generator.choice(["", "0", "[]", "{}", "NaN"])
        path.write_text("".join(damaged))
        try:
            assert np.isfinite(read_model(path).demand.data).all()
        except EtcflowError:
            refused += 1
    assert 0 < refused < 150


def test_importing_the_reader_loads_no_format_library():
    loaded = modules_after("import etcmodel.network.readers")
    assert not {"reframed", "libsbml", "yaml", "scipy.io"} & loaded


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.json", b"[" + b"[]," * 3_000_000, "5,000,000 values"),
        ("m.yml", b"- 0\n" * 5_000_001, "5,000,000 values"),
        ("m.yml", b"[" + b"0," * 5_000_001, "5,000,000 values"),
        ("m.xml", b"<a>" + b"<b/>" * 2_000_000, "2,000,000 XML elements"),
    ],
    ids=["json", "yaml lines", "yaml list", "xml"],
)
def test_too_many_small_values_are_refused_before_parsing(tmp_path, name, content, message):
    with pytest.raises(EtcflowError, match=f"at most {message}"):
        read_model(saved(tmp_path, name, content))


@pytest.mark.parametrize(("form", "module"), [("xml", "sbml"), ("mat", "mat_limits")])
def test_elements_are_counted_before_a_library_builds_them(tmp_path, monkeypatch, form, module):
    path = write(toy("gecko3"), tmp_path, form)
    monkeypatch.setattr(f"etcmodel.network.readers.{module}.MAX_ELEMENTS", 50)
    with pytest.raises(EtcflowError, match=r"at most \d+ (XML|MATLAB)"):
        read_model(path)
