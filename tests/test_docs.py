"""The manual's examples run, its commands parse and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import luigi
import pytest
from luigi.cmdline_parser import CmdlineParser

from tasks.inference import RunInference

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page):
    """The arguments of each `luigi` command."""
    text = "\n".join(blocks(page, "sh")).replace("\\\n", " ")
    text = text.replace("scripts/run", "luigi --module tasks RunInference")
    lines = re.findall(r"luigi (--module tasks (?!TASK)[^\n&|>]*)", text)
    return [shlex.split(line, comments=True) for line in lines]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    """A folder with the run that the examples open."""
    folder = tmp_path_factory.mktemp("manual")
    task = RunInference(population=8, processes=1, run_dir=folder / "checkpoints/demo")
    assert luigi.build([task], local_scheduler=True)
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, workplace, monkeypatch, request):
    code = "\n".join(blocks(page, "python"))
    for name in set(re.findall(r'"(\w+\.mat)"', code)):
        (workplace / name).symlink_to(request.getfixturevalue("data_dir") / "models" / name)
    monkeypatch.chdir(workplace)
    names = {}
    exec(compile(code, str(page), "exec"), names)
    assert names.get("succeeded", True)


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_commands_name_real_tasks_and_options(page):
    for arguments in commands(page):
        assert CmdlineParser(arguments).known_args.root_task == arguments[2]


def test_the_tutorial_leads_to_a_report(data_dir, tmp_path):
    make, fit = commands(ROOT / "docs/tutorial.md")
    shorter = ["--population", "4", "--generations", "3", "--processes", "1"]
    for arguments in (make, fit + shorter):
        command = [sys.executable, "-m", "luigi", *arguments]
        environment = os.environ | {"ETCFLOW_DATA": str(data_dir.resolve())}
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert "saturation" in (tmp_path / "checkpoints/my-ecoli/report.html").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
