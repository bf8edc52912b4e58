"""What a workbook records of itself, and reading one back."""
