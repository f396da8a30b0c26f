"""Runs as the analyses, reports and printed summaries take them."""
