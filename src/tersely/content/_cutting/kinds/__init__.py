"""Splits each kind of text into units."""
