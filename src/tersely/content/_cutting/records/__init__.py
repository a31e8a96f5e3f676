"""Splits tables and other data into units."""
