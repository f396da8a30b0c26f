import subprocess

import pandas as pd

from benchmarks.faults import LUIGI
from tests.study_files import GROWTH, write_study


def luigi(folder, *arguments):
    command = [*LUIGI, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert "Traceback" not in done.stderr
    return done


def test_two_commands_from_two_files_to_a_report(data_dir, tmp_path):
    (tmp_path / "rates.csv").write_text("Temp (°C);Doubling time (min)\n25;210\n37;83,2\n42;110\n")
    model = data_dir / "models/EC_iCH360.json"
    options = ["--model", model, "--growth", "rates.csv", "--medium", "oxygen=15"]
    made = luigi(tmp_path, "NewStudy", *options, "--into", "mine")
    assert made.returncode == 0, made.stderr
    assert "at most 15 mmol/gDW/h" in made.stdout
    options = ["--generations", 2, "--population", 8, "--processes", 1, "--run-dir", "run"]
    fitted = luigi(tmp_path, "RunInference", "--study", "mine/study.toml", *options)
    assert fitted.returncode == 0, fitted.stderr
    assert pd.read_parquet(tmp_path / "run/scores.parquet").r2.notna().all()
    assert (tmp_path / "run/report.html").exists()


def test_an_unsound_study_fails_its_check_and_is_not_fitted(tmp_path):
    write_study(tmp_path, "medium.oxygen = 0", table=GROWTH.replace("0.33", "0.9"))
    checked = luigi(tmp_path, "CheckStudy", "--study", "study.toml")
    assert "Oxygen: oxygen (EX_o2) closed" in checked.stdout
    for done in (checked, luigi(tmp_path, "RunInference", "--study", "study.toml")):
        assert done.returncode == 1
        assert "d.csv, row 3): growth of 0.9 1/h" in done.stderr
