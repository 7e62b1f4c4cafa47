"""The sites that host pull requests, behind one set of small protocols."""
