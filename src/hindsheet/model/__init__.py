"""Methods, metrics, selection, diagnosis and ranges, as expressions. Knows no cell address."""
