"""One parser for each notation. A parser yields blocks, and writes no output."""
