"""Markov chain Monte Carlo, started from the gauss-newton ensemble."""

from etcmodel.inference.mcmc.sampler import Mcmc

__all__ = ["Mcmc"]
