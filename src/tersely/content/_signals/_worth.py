"""What each line of a log is worth: failures and their context, then rare lines, then examples."""

import re
from collections import Counter, defaultdict

from tersely.content._engine import Unit
from tersely.content._signals._failures import Signal, signals, sounds_like_trouble
from tersely.content._signals._patterns import Template, merge_variants, split_by_odd_values, templates

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z ")  # as CI services put it before every line
_TEST_NAME = re.compile(r"\w*(?:[Tt]est|[Ss]hould)\w*")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_EXCERPT = re.compile(r" *\d* +\|")  # the source lines that a compiler quotes
_SCOPE = re.compile(r"([^\s:]{1,300}:) (?:In (?:\w+ ){1,3}[‘']|At (?:top level|global scope):)")
_LIBRARY = re.compile(r"(?:site|dist)-packages|[/\\][Ll]ib[/\\](?:python3|unittest)")

# Every failed test is named, with its exception, before any of them gets more lines.
_FAILURES = {Signal.FAILED_TEST: 2.5, Signal.EXCEPTION: 2.4, Signal.ERROR: 1.85}
_FIRST_OF_PATTERN = {**_FAILURES, Signal.TROUBLE: 1.0, Signal.WARNING: 0.95}
_FINAL_SUMMARY = 2.7
_FAILED_SUMMARY = 1.3
_INNERMOST_FRAME = 1.4
_CONTEXT = 1.1
_RARE = 0.85
_EXAMPLE = 0.5
_FILLER = 0.1
_NEVER_ALONE = -3.0  # a blank line or a rule is not worth the marker after it
_CONTEXT_LINES = 8
_LONGEST_TRACEBACK = 200


def rate_lines(units: list[Unit]) -> list[tuple[Unit, int]]:
    """Set each line's worth and pattern. Return each pattern's example, with how many lines it has."""
    log = _Log(units)
    log.rate_first_lines()
    log.rate_repeats()
    log.rate_failures()
    log.rate_ending()
    log.tie_to_scopes()
    for unit in units:
        if not _ALPHANUMERIC.search(unit.text):
            unit.worth = _NEVER_ALONE
    return [
        (units[at], size)
        for at, size in log.sizes.items()
        if log.templates[at] and not log.messages[at][:1].isspace() and not units[at].needs
    ]


class _Log:
    def __init__(self, units: list[Unit]) -> None:
        self.units = units
        self.messages = [
            u.text[stamp.end() :] if (stamp := _TIMESTAMP.match(u.text)) else u.text for u in units
        ]
        self.said = signals(self.messages)
        self.templates = templates(self.messages)
        self.sizes: Counter[int] = Counter()  # by the index of each pattern's first line

        merged = merge_variants(self.templates)
        members: dict[int, list[int]] = defaultdict(list)
        firsts: dict[tuple[Signal, Template | str], int] = {}
        for at, (unit, signal, template) in enumerate(zip(units, self.said, self.templates, strict=True)):
            # Failures that differ by a word are different failures, and so are tests that differ by a digit.
            key = self.messages[at] if signal is Signal.FAILED_TEST else template
            unit.pattern = firsts.setdefault(
                (signal, key if signal in _FAILURES else merged.get(template, key)), at
            )
            members[unit.pattern].append(at)
            if at and self.messages[at].startswith("    ") and self.messages[at - 1].startswith('  File "'):
                unit.needs = (at - 1,)
        for lines in members.values():
            for same in split_by_odd_values(lines, self.messages):
                for at in same:
                    units[at].pattern = same[0]
        for unit in units:
            self.sizes[unit.pattern] += unit.count

    def rate_first_lines(self) -> None:
        """A pattern is worth less if the lines before it already had its words."""
        seen: dict[Signal | None, set[str]] = {signal: set() for signal in (*_FAILURES, None)}
        for at, size in self.sizes.items():
            signal, words = self.said[at], set(self.templates[at])
            if not words:
                continue
            known = seen[signal if signal in _FAILURES else None]
            if signal is Signal.FAILED_TEST:
                names = _TEST_NAME.findall(self.messages[at][:300].rpartition("::")[2])
                words = set(names or [self.messages[at]])
                worth = _FAILURES[signal] * (1.0 if words - known else 0.6)
            elif signal in _FIRST_OF_PATTERN:
                worth = _FIRST_OF_PATTERN[signal] * (0.85 + 0.15 * min(1.0, len(words - known) / 2))
            elif signal is Signal.FRAME:
                worth = 0.3
            else:
                worth = (_RARE if size <= 2 else _EXAMPLE + 0.3 / size) * (
                    0.8 + 0.1 * min(2, len(words - known))
                )
            self.units[at].worth = worth
            known |= words

    def rate_repeats(self) -> None:
        """A later line of a pattern matters where it differs, and the pattern is rare or an exception."""
        variants: dict[int, set[str]] = {}
        for at, unit in enumerate(self.units):
            first = unit.pattern
            if first == at:
                continue
            share = _FILLER
            is_exception = self.said[at] is Signal.EXCEPTION and self.sizes[first] <= 10
            if self.sizes[first] <= 2 or is_exception:
                known = variants.setdefault(first, {self.messages[first]})
                if self.messages[at] not in known:
                    share = 0.88 ** len(known)
                    known.add(self.messages[at])
            unit.worth = self.units[first].worth * share

    def rate_failures(self) -> None:
        failures = [
            at for at, signal in enumerate(self.said) if signal in _FAILURES and self.units[at].worth > 1
        ]
        in_a_row = 0
        for earlier, (previous, at) in enumerate(zip([-9, *failures], failures, strict=False)):
            # The first failure tends to cause the rest, and tools add their advice after what went wrong.
            in_a_row = in_a_row + 1 if at - previous <= 2 and self.said[at] is Signal.ERROR else 0
            self.units[at].worth *= max(0.7, 0.95**in_a_row * max(0.8, 0.97**earlier))
        for at in failures:
            self._rate_stack_above(at)
            self._rate_lines_below(at)
            if at and self.units[at - 1].pattern == at - 1:
                self._raise(at - 1, 0.8)

    def _rate_stack_above(self, at: int) -> None:
        """Python prints the innermost frame last, just above the exception. The program's own says most."""
        start = at
        while start and at - start < _LONGEST_TRACEBACK and self.messages[start - 1].startswith(" "):
            start -= 1
        frames = [above for above in range(start, at) if self.messages[above].startswith('  File "')]
        if frames:
            for above in range(max(0, start - 1), at):
                self._raise(above, max(0.87, _CONTEXT - 0.01 * (at - above)))
            own = [frame for frame in frames if not _LIBRARY.search(self.messages[frame])]
            self._raise((own or frames)[-1], _INNERMOST_FRAME)

    def _rate_lines_below(self, at: int) -> None:
        """A message goes on in the indented lines below it. Most runtimes put the innermost frame first."""
        failure, message = self.units[at], self.messages[at]
        indent = len(message) - len(message.lstrip())
        is_continued = True
        for distance, below in enumerate(range(at + 1, min(at + 1 + _CONTEXT_LINES, len(self.units)))):
            text = self.messages[below]
            if self.said[below] is Signal.FRAME:
                self._raise(below, _CONTEXT - 0.07 * distance)
                is_continued = False
                continue
            is_below = text[: indent + 1].isspace() or _EXCERPT.match(text) is not None
            is_continued &= is_below and self.said[at] is not Signal.FAILED_TEST
            if is_continued:
                self._raise(below, min(failure.worth, _FAILURES[Signal.ERROR]) * 0.98 ** (distance + 1))
                self.units[below].needs = (below - 1,)
            elif self.units[below].pattern == below:
                # In a timed log, the next entry is only what happened next.
                is_next_entry = text[:4] == message[:4] and any(map(str.isdigit, text[:12]))
                self._raise(below, 0.7 if is_next_entry else _CONTEXT - 0.04 * distance)

    def rate_ending(self) -> None:
        summaries = [at for at, signal in enumerate(self.said) if signal is Signal.SUMMARY]
        for at in summaries:
            if not sounds_like_trouble(self.messages[at]) and summaries[-1] - at > 2:
                self.units[at].worth = 0.0  # an earlier stage's success would pass for the outcome
            elif at in summaries[-5:]:
                self._raise(at, _FAILED_SUMMARY)
        for at in summaries[-1:]:
            self._raise(at, _FINAL_SUMMARY)
        self._raise(
            next((at for at in reversed(range(len(self.units))) if self.messages[at].strip()), 0), 0.9
        )

    def tie_to_scopes(self) -> None:
        """A C compiler names a function once, above all its messages."""
        file, scope = "", 0
        for at, message in enumerate(self.messages):
            if found := ": " in message and _SCOPE.match(message):
                file, scope = found[1], at
                self.units[at].worth = 0.0
            elif file and message.startswith(file):
                self.units[at].needs += (scope,)

    def _raise(self, at: int, worth: float) -> None:
        if self.messages[at].strip(" \t=-_^~"):
            self.units[at].worth = max(self.units[at].worth, worth)
