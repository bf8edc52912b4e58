"""Many series at once: batches, classes and sums."""
