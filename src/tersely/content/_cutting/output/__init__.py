"""Scores the lines of a program's output: by its structure where that is known, and by a fitted model."""
