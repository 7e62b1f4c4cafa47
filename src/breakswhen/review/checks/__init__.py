"""Checks that need no model: of the change itself, and of what a model said about it."""
