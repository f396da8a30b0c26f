"""The manual's examples run, its reference agrees with the code, and its links lead somewhere."""

import contextlib
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import yaml
from luigi.task_register import Register

import catalog
import etcflow
from catalog.study import file as study_file
from catalog.study.sources import built_in_studies
from catalog.turnover.tables import read_turnover
from etcmodel.checks import check_study
from etcmodel.inference.choice import DEFAULT_METHOD, METHODS
from etcmodel.report.references import REFERENCES
from tasks.parameters import flag
from tasks.task import Task
from tests.runs import build, task_of
from tests.study_files import DEMO

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
PACKAGES = ("etcflow", "tasks", "catalog", "etcmodel", "solvers")


def read(page):
    return (DOCS / page).read_text("utf-8")


def each_page(has):
    return pytest.mark.parametrize("page", [p for p in PAGES if has(p)], ids=lambda p: p.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", read(page), re.M | re.S)


def sections(page):
    """The text under each heading, up to the next."""
    parts = re.split(r"^#+ (.*)", re.sub(r"(?ms)^```.*?^```", "", read(page)), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def rows(text):
    """The cells of each row in the body of a table."""
    bodies = "".join(re.findall(r"^\|---.*\n((?:\|.*\n)+)", text, re.M))
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in bodies.splitlines()]


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def commands(page):
    """The arguments of each `luigi` command."""
    text = "\n".join(blocks(page, "sh")).replace("\\\n", " ")
    text = text.replace("scripts/run", "luigi --module tasks RunInference")
    lines = re.findall(r"luigi (--module tasks (?!TASK)[^\n&|>]*)", text)
    return [shlex.split(line, comments=True) for line in lines]


def run(arguments):
    assert build(task_of(arguments)), arguments


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    """The names that the Python examples leave, run in order in an empty folder."""
    names = {}
    with contextlib.chdir(tmp_path_factory.mktemp("notebook")):
        shutil.copy(DEMO / "model.json", ".")
        for page in PAGES:
            exec(compile("\n".join(blocks(page, "python")), str(page), "exec"), names)
    return names


def test_python_examples_run(notebook):
    assert notebook["succeeded"] and notebook["fit"].finished
    assert notebook["fit"].particles.equals(notebook["stored"].particles)
    imported = re.findall(r"^(?:import|from) (\w+)", "\n".join(blocks("python.md", "python")), re.M)
    assert set(imported) & set(PACKAGES) == {"etcflow"}


def test_questions_are_answered(notebook, tmp_path, monkeypatch):
    """The notebook's small run stands in for those that the page makes."""
    monkeypatch.chdir(tmp_path)
    shorter = {"Rescue": ["--samples", "4"], "CrossValidate": ["--generations", "0"]}
    for arguments in commands("analyses.md"):
        if arguments[2] == "RunInference":
            shutil.copytree(notebook["fit"].run.folder, task_of(arguments).folder)
        else:
            run([*arguments, *shorter.get(arguments[2], []), "--processes", "1"])
    written = {path.name for path in tmp_path.rglob("*.parquet")}
    assert set(re.findall(r"`(\w+\.parquet)`", read("analyses.md"))) <= written


def test_the_tutorial_prints_what_it_shows_and_leads_to_a_report(
    data_dir, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("ETCFLOW_DATA", str(data_dir.resolve()))
    monkeypatch.chdir(tmp_path)
    *_, make, check, fit = commands("tutorial.md")
    run(make)
    printed = capsys.readouterr().out
    for part in re.split(r"\n|…", blocks("tutorial.md", "text")[1]):
        assert part.strip() in printed
    run(check)
    run([*fit, "--population", "2", "--generations", "1", "--processes", "1"])
    report = (tmp_path / "checkpoints/my-ecoli/report.html").read_text("utf-8")
    for part, _ in rows(sections("tutorial.md")["2. Read the report"]):
        assert f">{part}</h2>" in report


def test_the_demo_is_checked_and_its_formulations_compared(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(commands("studies.md")[0])
    run([*commands("solvers.md")[0], "--samples", "1", "--solvers", "highs", "--processes", "1"])
    columns = quoted(" ".join(row[0] for row in rows(sections("solvers.md")["Comparing them"])))
    assert set(columns) == set(pd.read_parquet("checkpoints/comparison/comparison.parquet"))


@each_page(commands)
def test_commands_name_real_tasks_options_and_values(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in set(re.findall(r"data/my-\w+", read(page))):  # The reader makes these studies.
        shutil.copytree(DEMO, folder)
    for arguments in commands(page):
        assert task_of(arguments).task_family == arguments[2]


def test_benchmark_commands_name_real_scripts_and_options():
    text = "\n".join(map(read, PAGES))
    for name, arguments in re.findall(r"python -m benchmarks\.(\w+)([^`\n]*)", text):
        path = ROOT / "benchmarks" / name
        script = path / "__main__.py" if path.is_dir() else path.with_suffix(".py")
        source = script.read_text("utf-8")
        for option in re.findall(r"--[a-z-]+", arguments):
            assert f'"{option}"' in source, (name, option)


@pytest.fixture
def demo_folder(tmp_path):
    return shutil.copytree(DEMO, tmp_path / "demo")


def test_the_example_study_is_sound(demo_folder):
    (demo_folder / "study.toml").write_text(blocks("studies.md", "toml")[0])
    study = catalog.load_study(demo_folder)
    assert [dataset.kind for dataset in study.datasets] == ["batch", "chemostat"]
    assert not [finding for finding in check_study(study) if finding.error]


def test_the_example_tables_of_measurements_are_read(demo_folder):
    (demo_folder / "study.toml").write_text('extends = "demo"\ndatasets.mine.table = "mine.csv"')
    for table in (blocks("tutorial.md", "text")[0], *blocks("inputs.md", "text")):
        (demo_folder / "mine.csv").write_text(table, "utf-8")
        observations = catalog.load_study(demo_folder).dataset("mine").observations
        assert len(observations) == len(table.splitlines()) - 1


@pytest.mark.parametrize("page, values", [("tutorial.md", 7), ("inputs.md", 8), ("kcats.md", 8)])
def test_the_example_tables_of_cultures_are_read(demo_folder, page, values):
    table = blocks(page, "csv")[0].replace("acetate", "ethanol")  # The demo makes no acetate.
    celsius = "" if "temperature" in table else ", celsius = 30"
    dataset = f'datasets.mine = {{ table = "mine.csv", cultures = true{celsius} }}'
    (demo_folder / "study.toml").write_text(f'extends = "demo"\n{dataset}')
    (demo_folder / "mine.csv").write_text(table, "utf-8")
    assert len(catalog.load_study(demo_folder).dataset("mine").observations) == values


def test_the_example_labels_are_read(tmp_path):
    (tmp_path / "labels.csv").write_text(blocks("turnover.md", "csv")[0])
    assert read_turnover(tmp_path / "labels.csv")["per_s"].tolist() == [120, 330]


def test_the_example_of_turnover_numbers_changes_a_study(demo_folder, demo):
    row = {"reaction": "PFK", "kappmax": 1.0, "temperature": 30.0, "counts": "subunits"}
    pd.DataFrame([row]).to_parquet(demo_folder / "turnover.parquet")
    (demo_folder / "study.toml").write_text('extends = "demo"\n' + blocks("turnover.md", "toml")[0])
    slowed, usual = (s.dataset("aerobic").network for s in (catalog.load_study(demo_folder), demo))
    assert slowed.max_growth() < usual.max_growth()


@pytest.mark.parametrize(
    ("spec", "page", "headings"),
    [
        ("StudySpec", "studies.md", ["For the whole study", "For the study or for one dataset"]),
        ("DatasetSpec", "studies.md", ["For a dataset", "For the study or for one dataset"]),
        ("StrainSpec", "strains.md", ["In the study file"]),
        ("PriorSpec", "studies.md", ["The prior"]),
        ("TurnoverSpec", "turnover.md", ["Turnover numbers in a study"]),
    ],
)
def test_the_keys_of_a_study_file_are_those_documented(spec, page, headings):
    cells = [row[0] for heading in headings for row in rows(sections(page)[heading])]
    keys = {key.strip("[]").removesuffix(".NAME") for key in quoted(" ".join(cells))}
    assert keys == set(getattr(study_file, spec).model_fields)


def test_the_built_in_studies_are_those_documented():
    listed = {row[0].strip("`") for row in rows(sections("studies.md")["Studies"])}
    assert listed == set(built_in_studies())


def test_the_methods_have_the_stated_defaults():
    table = {quoted(row[0])[0]: row for row in rows(sections("methods.md")["Inference methods"])}
    assert table.keys() == METHODS.keys()
    for name, (label, _, options, generations) in table.items():
        method = METHODS[name]
        assert quoted(options) == [" ".join(f"{flag(k)} {v}" for k, v in method.defaults().items())]
        assert f"{method.generations:,}" in generations.split()
        assert ("default" in label) == (name == DEFAULT_METHOD)


def documented_options():
    """The options of each task and group in tasks.md, each with its default, if it states one."""
    cells = {
        name: row[2]
        for row in rows(read("tasks.md"))
        if len(row) == 3
        for name in re.findall(r"\w+", row[0])
    }

    def options(name):
        found = {}
        for group in re.findall(r"(?<!\*)\*(\w+)\*", cells[name]):
            found |= options(group)
        for bold, option, default in re.findall(r"(\*\*)?`(--[\w-]+) ?([^`]*)`", cells[name]):
            found[option] = "required" if bold else default
        return found

    return {name: options(name) for name in cells}


def documented_tasks():
    groups = {row[0].strip("*") for row in rows(sections("tasks.md")["Shared options"])}
    return {name: options for name, options in documented_options().items() if name not in groups}


def test_every_task_is_documented():
    kinds = [kind for name in Register.task_names() if issubclass(kind := task_class(name), Task)]
    ours = [kind for kind in kinds if kind.__module__.startswith("tasks.")]
    bases = {base for kind in ours for base in kind.__mro__[1:]}
    steps = read("tasks.md").split("run for themselves:")[1].split("\n\n")[0]
    named = {*documented_tasks(), *quoted(steps)}
    assert {kind.__name__ for kind in ours if kind not in bases} <= named
    assert named <= {kind.__name__ for kind in ours}


def task_class(name):
    kind = Register._get_reg()[name]
    return kind if isinstance(kind, type) else object  # a name that two classes have


@pytest.mark.parametrize(("name", "stated"), documented_tasks().items(), ids=documented_tasks())
def test_a_task_has_the_stated_options_and_defaults(name, stated):
    options = {flag(key): option for key, option in Register.get_task_cls(name).get_params()}
    assert stated.keys() == options.keys()
    for key, option in options.items():
        written = stated[key]
        assert option.description, f"--help must explain {key}"
        if not option.has_task_value(name, key):
            assert written == "required", key
            continue
        default = option.task_value(name, key)
        if key == "--method" and default is None:
            default = DEFAULT_METHOD
        if written:
            assert written != "required" and option.parse(written) == default, key
        else:  # It is off, or the task works it out.
            assert default is None or default is False or default == (), key


def sources():
    files = [f for package in PACKAGES for f in (ROOT / package).rglob("*.*")]
    return "\n".join(f.read_text("utf-8") for f in files if f.suffix in (".py", ".toml", ".jinja"))


def test_the_environment_variables_are_those_documented():
    assert set(re.findall(r"ETCFLOW_\w+", sources())) == set(
        re.findall(r"ETCFLOW_\w+", read("tasks.md"))
    )


def test_the_code_points_to_pages_that_exist():
    assert set(re.findall(r"docs/([\w-]+\.md)", sources())) <= {page.name for page in PAGES}


def test_the_architecture_names_files_that_exist():
    paths = [p.as_posix() for package in PACKAGES for p in (ROOT / package).rglob("*")]
    for name in re.findall(r"`([\w/]+(?:/|\.py))`", read("architecture.md")):
        assert (ROOT / name).exists() or any(p.endswith(f"/{name.rstrip('/')}") for p in paths), (
            name
        )


def test_the_readme_lists_every_page():
    listed = re.findall(r"docs/([\w-]+\.md)", sections(PAGES[0])["Manual"])
    assert sorted(listed) == sorted(page.name for page in PAGES[1:])


@each_page(read)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            anchors = {
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in sections(linked)
            }
            assert anchor in anchors, f"{target}#{anchor}"


def test_the_citation_is_current():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (citation["version"], citation["license"]) == (etcflow.__version__, project["license"])
    assert {work["doi"] for work in citation["references"]} <= {r.doi for r in REFERENCES.values()}
