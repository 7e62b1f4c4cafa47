"""Engines that run a program on this machine."""
