"""Reads back what was cut, a page at a time."""
