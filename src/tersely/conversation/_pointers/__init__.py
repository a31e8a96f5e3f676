"""Pointers to lines that an earlier result showed: writing, following and mending them."""

from tersely.conversation._pointers._mend import in_full, mend, mend_ahead
from tersely.conversation._pointers._seen import Seen, written_out
from tersely.conversation._pointers._shown import Shown
from tersely.conversation._pointers._writer import with_pointers

__all__ = ["Seen", "Shown", "in_full", "mend", "mend_ahead", "with_pointers", "written_out"]
