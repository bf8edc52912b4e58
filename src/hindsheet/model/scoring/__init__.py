"""The test: its scores, its winner and the pattern in its errors."""
