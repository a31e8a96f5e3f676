"""Scores units by how well they answer a query."""
