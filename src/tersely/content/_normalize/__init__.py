"""Removes what only a terminal needs. This is the one step that cannot be undone."""
