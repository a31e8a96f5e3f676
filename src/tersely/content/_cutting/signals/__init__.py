"""Scores the lines of a program's output."""
