"""A second real study, of Escherichia coli."""
