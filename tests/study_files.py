"""Small studies on the demo's model, written for one test."""

import shutil

from catalog import load_study
from catalog.study.sources import BUILT_IN

DEMO = BUILT_IN / "demo"
GROWTH = "temperature,growth\n20,0.2\n30,0.33\n38,0.3\n"
PLAIN = 'model = "model.json"\nprior = { table = "prior.csv" }\n'


def write_study(folder, top="", dataset="", table=GROWTH, head=PLAIN):
    """One dataset, `d`. The model and prior are copied unless the test has written its own."""
    for name in ("model.json", "prior.csv"):
        if not (folder / name).exists():
            shutil.copy(DEMO / name, folder)
    (folder / "d.csv").write_text(table, encoding="utf-8")
    text = f'{head}{top}\n[datasets.d]\ntable = "d.csv"\n{dataset}\n'
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return folder / "study.toml"


def small_study(folder, *args, **kwargs):
    return load_study(write_study(folder, *args, **kwargs))


def edit(folder, name, old, new):
    """Change the folder's copy of a demo file."""
    text = (folder / name if (folder / name).exists() else DEMO / name).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new))
