"""Cells to a table: its header, its layout and the role of each column."""
