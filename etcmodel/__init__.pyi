from .evaluation.evaluator import Evaluator as Evaluator
from .network.readers import read_model as read_model
from .study import Study as Study
