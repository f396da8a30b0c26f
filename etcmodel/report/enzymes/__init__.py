"""The parts of a run's report that come from its enzymes."""

from etcmodel.analysis.answers import Answers
from etcmodel.report.enzymes.evidence import constraint_section, next_answer, next_section
from etcmodel.report.enzymes.growth import cardinal_answer, growth_section
from etcmodel.report.enzymes.limiting import limits_answer, limits_section
from etcmodel.report.kcats import kcat_answer, kcat_section
from etcmodel.report.page import Answer, ReportSection
from etcmodel.report.run_view import Commands


def headlines(answers: Answers) -> list[Answer]:
    limits = limits_answer(answers)
    cardinal, changes = answers.cardinal_temperatures, answers.kcat_changes
    found = [limits, *([cardinal_answer(cardinal)] if len(cardinal) else [])]
    return [*found, *([kcat_answer(changes)] if len(changes) else []), next_answer(answers)]


def sections(answers: Answers, commands: Commands | None = None) -> list[ReportSection]:
    """The sections on enzymes, without those for which the study has no table."""
    commands = commands or Commands()
    return [
        *([kcat_section(answers, commands.export)] if len(answers.kcats) else []),
        limits_section(answers, commands.rescue),
        *([growth_section(answers)] if len(answers.cardinal_temperatures) else []),
        constraint_section(answers),
        next_section(answers),
    ]
