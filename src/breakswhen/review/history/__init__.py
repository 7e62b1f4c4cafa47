"""What one round of review leaves to the next. A round reuses calls, and never verdicts."""
