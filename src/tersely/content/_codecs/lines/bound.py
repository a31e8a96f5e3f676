"""Lines whose reading depends on a heading."""


class Bound(str):
    """A heading, a marker, or a line under a heading. No later form may change it or point to it."""

    __slots__ = ()
