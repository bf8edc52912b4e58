"""Records to series: keys, gaps and sums."""
