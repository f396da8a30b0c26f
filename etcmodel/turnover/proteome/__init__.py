"""The proteomes that turnover numbers predict."""
