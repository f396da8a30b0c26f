import numpy as np

from etcmodel import Evaluator
from etcmodel.analysis.edges import Start, bisect_to_edge, on_edge
from etcmodel.analysis.formulations import compared_part


def test_bisection_ends_on_an_edge(demo):
    simulator = Evaluator(compared_part(demo)).simulator
    particles = demo.prior.draw(np.random.default_rng(0), 3)
    for seed, particle in zip((0, 5, 10), particles, strict=True):
        edge = bisect_to_edge(simulator, Start(seed, particle))
        assert on_edge(simulator, edge).sum() == 1 and not on_edge(simulator, particle).any()
        assert not demo.prior.violations(edge).any()
