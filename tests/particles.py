"""Parameters and priors, for tests that make their own."""

from etcmodel.parameters.saturation import SaturationBlock


def thermal_of(prior, particles):
    """A view of the particles, shaped (..., enzyme, [Tm, Topt, dCpt])."""
    return particles[..., : 3 * len(prior.where("Tm"))].reshape(*particles.shape[:-1], -1, 3)


def with_saturation(study, mean, sd=None):
    return study.with_block(SaturationBlock.of(mean, sd))
