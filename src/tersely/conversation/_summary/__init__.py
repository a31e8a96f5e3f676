"""A model's summaries: the prompt, the check of their facts, and keeping them."""

from tersely.conversation._summary._fact_check import invented
from tersely.conversation._summary._kept import Summaries, save_if_pruned
from tersely.conversation._summary._of_result import INSTRUCTIONS, Original
from tersely.conversation._summary._text import fitted, identifier_lines, marked

__all__ = [
    "INSTRUCTIONS",
    "Original",
    "Summaries",
    "fitted",
    "identifier_lines",
    "invented",
    "marked",
    "save_if_pruned",
]
