"""Runs systems that differ in one thing at a time over a data set."""
