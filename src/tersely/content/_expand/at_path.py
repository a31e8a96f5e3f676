"""The answer to a path: through envelopes and strings, and into the complete part of what was cut off."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from tersely import _markers
from tersely._errors import InputError
from tersely.content._codecs.tables.layout import write_table_form
from tersely.content._expand.paths import NothingAtPathError, look_up
from tersely.content._kinds import MIXED
from tersely.content._kinds.data.any import read_records
from tersely.content._kinds.json.cut_off import CutOff, read_complete_part
from tersely.content._kinds.json.document import parse_document
from tersely.content._kinds.json.incomplete import write_cut_off
from tersely.content._kinds.json.inner import in_short, strings_in_envelope
from tersely.content._kinds.json.pieces import start_of_last_record
from tersely.content._normalize.terminal import clean
from tersely.content._patterns.truncation import holds_notice
from tersely.content._records.embedded import open_strings
from tersely.content._records.syntax import holds_table_form
from tersely.content._records.values import Value, dump

_SHORTEST_TABLE = 400  # characters; a shorter answer stays plain JSON
_SHORTEST_INNER = 40
_MAX_DOCUMENTS = 100
_UP_TO_THE_END = re.compile(r"\*|\[(?:-|\]|[0-9]*:)|\.-[0-9]")


def at_path(text: str, path: str) -> tuple[str, bool]:
    """Return the answer, and whether it is in the table form."""
    reader = _Reader()
    roots = list(reader.documents_in(clean(text)))
    if not roots:
        raise InputError("The stored text is not JSON. Use lines, grep or query instead of path.")
    value = reader.find(roots, path)
    if cut := reader.cut_from(value):
        return write_cut_off(cut), True
    answer, is_form = _written(value)
    is_open_ended = reader.is_incomplete and (
        (reader.read_broken_text and isinstance(value, dict | list)) or _UP_TO_THE_END.search(path)
    )
    return f"{answer}\n{_markers.may_be_more()}" if is_open_ended else answer, is_form


def _written(value: Value) -> tuple[str, bool]:
    plain = value if type(value) is str else dump(value)
    if len(plain) < _SHORTEST_TABLE:
        return plain, False
    if type(value) is str:
        form = in_short(value) or ""
        is_better = "table of " in form
    else:
        form = write_table_form(open_strings(value, exactly=False), show_text=in_short) or ""
        is_better = holds_table_form(form)
    return (form, True) if is_better and len(form) < len(plain) else (plain, False)


class _Reader:
    def __init__(self) -> None:
        self.is_incomplete = False
        self.read_broken_text = False  # it parses, so nothing shows what was left open
        self._notice = ""  # what follows a broken string also follows the JSON in it
        self._cuts: dict[int, tuple[Value, CutOff]] = {}  # by the identity of what was never closed

    def find(self, roots: list[Value], path: str) -> Value:
        """A path is tried on the result, and then on each document that its envelope holds."""
        faults = []
        for document in self._with_inner(roots):
            try:
                return look_up(document, path, self.document_in)
            except NothingAtPathError as error:
                faults.append(error)
        # The furthest that the path got says most about what is there.
        fault = max(reversed(faults), key=lambda error: error.steps)
        raise InputError(f"{fault} It was already incomplete when received.") if self.is_incomplete else fault

    def cut_from(self, value: Value) -> CutOff | None:
        return self._cuts[id(value)][1] if id(value) in self._cuts else None

    def document_in(self, text: str) -> Value:
        return next(self.documents_in(text), None)

    def documents_in(self, text: str) -> Iterator[Value]:
        if (whole := self._whole_document(text)) is not None:
            yield whole
            return
        parts = [part.text for part in MIXED.parts(text)]
        yield from (found for found in map(self._whole_document, parts) if found is not None)
        # JSON after a heading is YAML too, so other notations come last.
        if (cut := self.cut_from(text)) and cut.string:
            parts, self.read_broken_text = (
                [text[: start_of_last_record(text[: cut.string.gap])] or text],
                True,
            )
        for found, is_cut_off in map(read_records, parts or [text]):
            if is_cut_off:
                self.is_incomplete = self.read_broken_text = True
            if found is not None:
                yield found

    def _whole_document(self, text: str) -> Value:
        if document := parse_document(text):
            if holds_notice(text):
                self.is_incomplete = self.read_broken_text = True
            return self.document_in(document.value) if type(document.value) is str else document.value
        cut = read_complete_part(text, is_known_to_be_cut=self.is_incomplete)
        return self._joined(cut) if cut else None

    def _joined(self, cut: CutOff) -> Value:
        """What is complete as one value, in which what was never closed is remembered as such."""
        self.is_incomplete = True
        cut = replace(cut, rest=cut.rest + self._notice)
        self._notice = cut.rest if cut.string else self._notice
        inner_path, inner = (cut.string.path, cut.string.text) if cut.string else ((), None)
        if inner_path:
            self._cuts[id(inner)] = inner, replace(cut, levels=[])
        for depth, level in reversed(list(enumerate(cut.levels))):
            value = level.complete
            if inner_path:
                value = value | {inner_path[-1]: inner} if type(value) is dict else [*value, inner]
            self._cuts[id(value)] = value, replace(cut, levels=cut.levels[depth:])
            inner_path, inner = level.path, value
        return inner

    def _with_inner(self, roots: list[Value]) -> Iterator[Value]:
        pending = deque(roots)
        for _ in range(_MAX_DOCUMENTS):
            if not pending:
                return
            yield pending[0]
            for text in strings_in_envelope(pending.popleft()):
                pending += self.documents_in(text) if len(text) >= _SHORTEST_INNER else ()


def has_tables(text: str) -> bool:
    """Whether the path `$` gives the text's records in the table form."""
    try:
        answer, is_form = at_path(text, "$")
    except InputError:
        return False
    return is_form and "table of " in answer
