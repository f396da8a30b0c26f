"""Small runs, made through the tasks that users call."""

import shutil

import luigi
from luigi.cmdline_parser import CmdlineParser

from tasks.inference import Search
from tests.study_files import DEMO

TINY = {"method": "crowding-de", "population": 6, "children": 3, "processes": 1}


def build(task):
    return luigi.build([task], local_scheduler=True)


def task_of(arguments):
    """The task that these words after `luigi` name."""
    with CmdlineParser.global_instance(arguments) as parser:
        return parser.get_task_obj()


def search(folder, generations, **options):
    """Run on the toy problem unless told otherwise, and return whether it succeeded."""
    return build(
        Search(run_dir=folder, generations=generations, **{"study": "toy", **TINY, **options})
    )


def demo_copy(folder):
    """The path of a study.toml whose files may be edited."""
    shutil.copytree(DEMO, folder)
    return folder / "study.toml"


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.glob("**/*.parquet")}


def edit_an_observation(study_file):
    table = study_file.with_name("aerobic.csv")
    *head, last = table.read_text().splitlines()
    cells = last.split(",")
    cells[1] = str(float(cells[1]) + 0.01)
    table.write_text("\n".join([*head, ",".join(cells), ""]))
