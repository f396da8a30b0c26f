from tests.turnover_fixtures import ecoli, saved, small

__all__ = ["ecoli", "saved", "small"]
