"""Pointers to lines that an earlier result showed: writing, following and mending them."""
