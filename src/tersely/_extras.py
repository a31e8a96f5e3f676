"""Imports that need an extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from tersely._errors import ConfigError


class MissingExtraError(ConfigError, ImportError):
    """Also an ImportError, so that `try: import` keeps working for optional modules."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into an error that names the install command."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(
            f"This needs the {extra!r} extra ({error}). In your clone of tersely, run: "
            f'pip install ".[{extra}]"'
        ) from error
