"""The study of Li et al. 2021."""
