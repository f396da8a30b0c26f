"""Export each public model with drawn parameters, and solve the files as their users would.

python -m benchmarks.export FOLDER_OF_MODELS...
"""

import logging
import sys
import tempfile
import time
import warnings
from pathlib import Path

import cobra

from catalog.study.models import load_model
from etcmodel.analysis.export import fitted_model
from etcmodel.network.readers import FORMATS, read_model
from etcmodel.network.writers.cobra import to_json
from solvers.errors import EtcflowError
from tests.ensembles import drawn

LOADERS = {
    ".json": cobra.io.load_json_model,
    ".xml": cobra.io.read_sbml_model,
    ".mat": cobra.io.load_matlab_model,
    ".yml": cobra.io.load_yaml_model,
}


def cobra_error(path, growth):
    try:
        model = LOADERS[path.suffix](str(path))
    except Exception:  # COBRApy opens few of these files, as they are published too.
        return "unread"
    model.tolerance, model.solver.configuration.timeout = 1e-9, 30
    return f"{abs(model.slim_optimize() - growth):.0e}"


def main(paths):
    print("file, growth (1/h), CPU s, errors: etcflow, COBRApy on its copy, COBRApy on the file")
    for path in paths:
        fit, growth = drawn(load_model(path), sd=0.2)
        started = time.process_time()
        try:
            exported = fitted_model(fit, 33.0)
        except EtcflowError as refusal:
            print(f"{path.name:26} {refusal}")
            continue
        document = to_json(exported.for_cobrapy())
        seconds = time.process_time() - started
        with tempfile.TemporaryDirectory() as folder:
            own, copy = Path(folder, path.name), Path(folder, "cobrapy.json")
            own.write_bytes(exported.written.content)
            copy.write_bytes(document)
            error = f"{abs(read_model(own).max_growth() - growth):.0e}"
            errors = error, cobra_error(copy, growth), cobra_error(own, growth)
        print(f"{path.name:26} {growth:.6f} {seconds:5.1f}", *errors, flush=True)


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    cobra.Configuration().solver = "glpk"
    given = [Path(name) for name in sys.argv[1:]]
    files = [file for p in given for file in (sorted(p.iterdir()) if p.is_dir() else [p])]
    main([file for file in files if file.suffix in FORMATS])
