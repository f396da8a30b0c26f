"""The parts of a run's report that come from its enzymes."""

from etcmodel.analysis.answers import Answers
from etcmodel.report.enzymes.evidence import constraint_section, next_answer, next_section
from etcmodel.report.enzymes.growth import cardinal_answer, growth_section
from etcmodel.report.enzymes.limiting import limits_answer, limits_section
from etcmodel.report.page import Answer, ReportSection


def headlines(answers: Answers) -> list[Answer]:
    limits = limits_answer(answers.limiting_enzymes, answers.growth_curve)
    return [limits, cardinal_answer(answers.cardinal_temperatures), next_answer(answers)]


def sections(answers: Answers, rescue_command: str = "") -> list[ReportSection]:
    others = (growth_section, constraint_section, next_section)
    return [limits_section(answers, rescue_command), *(section(answers) for section in others)]
