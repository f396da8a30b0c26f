from .runs.run import open_run as open_run
from .study.loader import load_study as load_study
from .study.sources import study_inputs as study_inputs
