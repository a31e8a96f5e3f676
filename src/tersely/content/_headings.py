"""Which lines of a text cannot be read without which others."""

import re
from bisect import bisect_right

from tersely.content._records import COLUMNS, EVERY_ROW, TABLE

_TITLE = re.compile(rf"(?:^|: ){TABLE.pattern}$")


class Headings:
    def __init__(self, lines: list[str]) -> None:
        self._titles: list[int] = []
        self._rows: list[range] = []
        for at, line in enumerate(lines):
            if "table of " in line and (title := _TITLE.search(line)):
                header = sum(below.startswith((EVERY_ROW, COLUMNS)) for below in lines[at + 1 : at + 3])
                self._titles.append(at)
                self._rows.append(range(at + 1 + header, at + 1 + header + int(title[1])))

    def would_orphan(self, first: int, last: int) -> bool:
        """Whether taking out these lines would leave rows without the header that explains them."""
        if not (count := bisect_right(self._titles, last)):
            return False
        rows = self._rows[count - 1]
        return first < rows.start and last < rows[-1]
