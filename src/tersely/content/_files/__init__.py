"""Reads of files: which commands and programs make them, and what a file's name says about its use."""

from tersely.content._files._commands import files_read, files_read_by_text
from tersely.content._files._uses import (
    Allows,
    Read,
    allowed_for,
    looks_like_file,
    names_language,
    names_one_file,
    names_settings,
)

__all__ = [
    "Allows",
    "Read",
    "allowed_for",
    "files_read",
    "files_read_by_text",
    "looks_like_file",
    "names_language",
    "names_one_file",
    "names_settings",
]
