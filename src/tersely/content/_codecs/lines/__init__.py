"""Lossless forms of plain lines: what they share or repeat is stated once."""
