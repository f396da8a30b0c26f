"""What would go wrong in a study, found before any inference."""

from etcmodel.checks.experiment import describe_experiments, describe_study, protein_warning
from etcmodel.checks.findings import Finding
from etcmodel.checks.simulation import check_simulations
from etcmodel.checks.strains import check_strains
from etcmodel.checks.values import check_data, check_prior
from etcmodel.study import Study
from solvers.errors import EtcflowError

__all__ = [
    "Finding",
    "check_study",
    "describe_experiments",
    "describe_study",
    "protein_warning",
    "require_sound",
]


def check_study(study: Study) -> list[Finding]:
    """Every problem found, errors first."""
    findings = [
        *check_prior(study),
        *check_data(study),
        *check_strains(study),
        *check_simulations(study),
    ]
    return sorted(findings, key=lambda finding: not finding.error)


def require_sound(study: Study) -> list[Finding]:
    """The study's warnings. If it has errors, raise one that lists all its problems."""
    findings = check_study(study)
    if any(finding.error for finding in findings):
        raise EtcflowError(
            "\n".join([f"the study {study.name} cannot be fitted", *map(str, findings)])
        )
    return findings
