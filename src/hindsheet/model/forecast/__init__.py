"""What is carried forward, its range and the year that it lands."""
