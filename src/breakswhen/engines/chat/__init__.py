"""Engines for servers that anyone can run. They speak HTTP themselves, so a run imports no SDK."""
