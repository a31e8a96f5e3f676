"""Reads of files: which commands and programs make them, and what a file's name says about its use."""
