"""Whether reviewing was worth it: what became of the findings, and what they cost."""
