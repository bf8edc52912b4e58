"""One module per sheet: placement, words and charts."""
