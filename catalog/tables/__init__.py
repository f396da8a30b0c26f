"""The one reader of users' tables: CSV, TSV and Excel, as people save them."""

from catalog.tables.layout import read_table
from catalog.tables.table import Column, Table, from_frame

__all__ = ["Column", "Table", "from_frame", "read_table"]
