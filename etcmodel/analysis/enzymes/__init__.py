"""The parts of the analyses that take an `Ensemble`: answers, rescue and what-if."""
