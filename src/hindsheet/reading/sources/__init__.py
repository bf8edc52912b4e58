"""Bytes or a DataFrame to cells."""
