"""The workbook: its sheets, their wiring, and what is read back from it."""
