"""The parts of a run's report that come from its enzymes."""

from etcmodel.analysis.answers import Answers
from etcmodel.report.enzymes.evidence import constraint_section, next_answer, next_section
from etcmodel.report.enzymes.growth import cardinal_answer, growth_section
from etcmodel.report.enzymes.limiting import limits_answer, limits_section
from etcmodel.report.page import Answer, Section


def headlines(answers: Answers) -> list[Answer]:
    return [limits_answer(answers), cardinal_answer(answers), next_answer(answers)]


def sections(answers: Answers) -> list[Section]:
    made = (limits_section, growth_section, constraint_section, next_section)
    return [section(answers) for section in made]
