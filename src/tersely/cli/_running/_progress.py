"""What is shown of a command's output while it is still running.

A server must show its port, and a test run that hangs must show where, even if it is then killed.
But that is taken from the cut's budget, so only the first lines show, and the latest after a silence.
"""

import re
from collections.abc import Callable

from tersely import _markers
from tersely._tokens import count_tokens
from tersely.cli._running._bytes import is_utf8

_SILENCE_SECONDS = 1.0
_BACKOFF = 3  # each silence must be this much longer than the last, so a slow run shows few of them
_NOTICE_SECONDS = 2.0  # output is held back this long without a sign of it
_LINES, _TOKENS = 4, 64  # shown at a time, with a budget
_FREE_LINES, _FREE_TOKENS = 400, 400  # without one
_SHARE_AT_A_TIME, _SHARE_IN_ALL = 8, 2  # an eighth and a half of the budget
_WINDOW_BYTES = 16 * _FREE_TOKENS
_END_OF_LINE = 120  # characters shown of a line that is too long
_QUESTION = re.compile(r"(?:[?:>]|[\[(]y(?:es)?/no?[\])]) *\Z", re.IGNORECASE)
_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


class Progress:
    """`write` takes the output's own first lines, and `remark` markers and lines that come out of turn."""

    def __init__(
        self, budget: int | None, write: Callable[[str], None], remark: Callable[[str], None]
    ) -> None:
        self.start = 0  # bytes at the output's start that were shown as they came
        self.is_broken = False  # something was shown after them that the rest cannot follow
        self._write, self._remark = write, remark
        self._lines = _LINES if budget else _FREE_LINES
        self._tokens = min(_TOKENS, budget // _SHARE_AT_A_TIME) if budget else _FREE_TOKENS
        self._first_lines, self._first_tokens = self._lines, self._tokens  # still to be shown
        self._room = budget // _SHARE_IN_ALL if budget else float("inf")
        self._seen = 0  # bytes up to the last one that was shown, or skipped
        self._silence = _SILENCE_SECONDS
        self._held_since: float | None = None
        self._has_said_held = False
        self._is_mid_line = False

    def update(self, output: bytearray, now: float, silent_for: float) -> None:
        self._show_first_lines(output)
        if self._seen < len(output) and silent_for > _SILENCE_SECONDS:
            self._show_latest(output, silent_for)
        if self._seen == len(output) or self._has_said_held:
            return
        self._held_since = now if self._held_since is None else self._held_since
        if now - self._held_since > _NOTICE_SECONDS and self._window(output) is not None:
            self._has_said_held = True
            if count_tokens(notice := self._on_a_new_line(_markers.HELD_BACK + "\n")) <= self._room:
                self.is_broken |= self._is_mid_line
                self._show(notice, self._remark)

    def _show_first_lines(self, output: bytearray) -> None:
        while self._first_lines > 0 and not self.is_broken:
            line, end, _ = bytes(output[self.start : self.start + _WINDOW_BYTES]).partition(b"\n")
            if not end:
                return
            text = (line + end).decode(errors="replace")
            self._first_tokens -= count_tokens(text)
            if self._first_tokens < 0 or not is_utf8(line):
                self._first_lines = 0
                return
            self._first_lines -= bool(line.strip())
            self._advance(text, self.start + len(line + end), is_in_turn=True)

    def _show_latest(self, output: bytearray, silent_for: float) -> None:
        # The command waits for an answer, so a question is shown whatever it costs.
        is_question = bool(_QUESTION.search(_plain(output[-_END_OF_LINE:].decode(errors="replace"))))
        is_due = silent_for > self._silence
        if not (is_due or is_question) or (text := self._window(output)) is None:
            return
        is_all = len(output) - self._seen <= _WINDOW_BYTES
        lines = text.removesuffix("\n").split("\n")
        if is_all and "\r" not in text.replace("\r\n", "") and self._fits(lines, self._lines, self._tokens):
            shown, is_in_turn = text, not self.is_broken
        else:
            latest = self._latest(lines if is_all else lines[1:] or lines) + "\n" * text.endswith("\n")
            shown, is_in_turn = self._on_a_new_line(f"{_markers.LATEST_LINES}\n{latest}"), False
        if is_due:
            self._silence *= _BACKOFF
        # A notice of what comes later must still fit.
        if is_question or count_tokens(f"{shown}\n{_markers.HELD_BACK}\n") <= self._room:
            self._advance(shown, len(output), is_in_turn=is_in_turn)

    def _window(self, output: bytearray) -> str | None:
        """The end of what has not been shown. None if it is not text, which a marker would damage."""
        begin = max(self._seen, len(output) - _WINDOW_BYTES)
        data = bytes(output[begin:])
        if begin > self.start:
            data = data.lstrip(bytes(range(0x80, 0xC0)))  # the rest of a character
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            # A buffered write may stop inside a character.
            return data[: error.start].decode() if error.reason == "unexpected end of data" else None

    def _latest(self, lines: list[str]) -> str:
        lines = [_plain(line) for line in lines]
        while len(lines) > 1 and not lines[-1].strip():
            lines.pop()
        count = 0
        while count < len(lines) and self._fits(lines[-count - 1 :], _LINES, min(self._tokens, _TOKENS)):
            count += 1
        if count or len(lines[-1]) <= _END_OF_LINE:
            return "\n".join(lines[-max(count, 1) :])
        return _markers.omitted("start of line") + lines[-1][-_END_OF_LINE:]

    @staticmethod
    def _fits(lines: list[str], most_lines: int, most_tokens: int) -> bool:
        return sum(bool(line.strip()) for line in lines) <= most_lines and (
            count_tokens("\n".join(lines)) <= most_tokens
        )

    def _on_a_new_line(self, text: str) -> str:
        return "\n" * self._is_mid_line + text

    def _advance(self, text: str, until: int, *, is_in_turn: bool) -> None:
        self._show(text, self._write if is_in_turn else self._remark)
        if is_in_turn:
            self.start = until = self.start + len(text.encode())
        self.is_broken |= not is_in_turn
        self._seen, self._held_since, self._has_said_held = until, None, False

    def _show(self, text: str, write: Callable[[str], None]) -> None:
        if text:
            write(text)
            self._room -= count_tokens(text)
            self._is_mid_line = not text.endswith("\n")


def _plain(line: str) -> str:
    """As a terminal would leave it: the last progress frame, without colours."""
    return _ESCAPE.sub("", line).rstrip("\r").rpartition("\r")[2]
