"""Reads of files: which commands make them, and what a file's name says about its use."""

from tersely.content._files._commands import files_read
from tersely.content._files._uses import Allows, allowed_for, looks_like_file

__all__ = ["Allows", "allowed_for", "files_read", "looks_like_file"]
