"""The files behind turnover numbers: published E. coli data, and users' tables and structures."""
