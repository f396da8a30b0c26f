"""The one reader of users' tables: text, spreadsheets and data frames, as people make them."""

from catalog.tables.layout import read_table, read_tables
from catalog.tables.table import Column, Table, from_frame

__all__ = ["Column", "Table", "from_frame", "read_table", "read_tables"]
