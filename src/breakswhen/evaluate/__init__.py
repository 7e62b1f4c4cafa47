"""Measuring reviews against known bugs: cases, scoring, and mining a history for regressions."""
