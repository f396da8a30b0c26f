from .cautions import EtcflowWarning as EtcflowWarning
from .comparing import Comparison as Comparison
from .comparing import compare as compare
from .fitting import fit as fit
from .fitting import open_run as open_run
from .fitting import produce as produce
from .results import Fit as Fit
from .studies import Checks as Checks
from .studies import EtcflowError as EtcflowError
from .studies import Evaluator as Evaluator
from .studies import Study as Study
from .studies import check as check
from .studies import load_study as load_study
from .studies import new_study as new_study
from .studies import read_model as read_model

__version__: str
