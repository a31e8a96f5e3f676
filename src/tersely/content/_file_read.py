"""A result that shows the contents of files. The model may quote its lines in an edit, so they stay exact."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise

from tersely import _markers
from tersely._errors import InputError
from tersely.content._blocks import Block, Quoted, Section, Verbatim
from tersely.content._codecs.encode import Encoder, Strings
from tersely.content._codecs.form import TO_THE_END, Form, Heading
from tersely.content._files.names import Allows, Read, allowed_for, names_language, names_settings
from tersely.content._line_numbers import is_numbered_read
from tersely.content._normalize.padding import unpadded
from tersely.content._parsers.json import parse_json
from tersely.content._parsers.traits import is_bulk
from tersely.content._parsers.truncated_json import parse_truncated_json

_ENVELOPE = re.compile(r'"(?:type|text|contents?|output|stdout|result|path)"\s*:')
_JSON_IN_A_STRING = re.compile(r'": ?"[\[{](?:\\r)?\\n')
_ENVELOPE_START = 1000  # characters
_ENVELOPE_FIELDS = 200  # characters of an envelope's own fields and our marker
_MOSTLY = 0.8  # of an envelope is the text that it holds
_TOO_LARGE_TO_EDIT = 8000  # tokens
_MOST_SIZE_OF_OTHER_FORM = 0.9  # of a file's tokens: for less, its own lines are of more use


class FileRead:
    """It is false if none of the `files` is text."""

    def __init__(
        self,
        text: str,
        files: Sequence[Read],
        encoder: Encoder,
        shortest_form: Callable[[], Form],
        *,
        opens_envelopes: bool,
    ) -> None:
        self._text = text
        self._files = files
        self._encoder = encoder
        self._shortest_form = shortest_form
        self._opens_envelopes = opens_envelopes
        self.allows = allowed_for(read.path for read in files if not _lists_folder(text, read.path))

    def __bool__(self) -> bool:
        return self.allows is not None

    def may_be_cut(self, block: Block, looks_like_source: bool) -> bool:
        if all(read.is_picked for read in self._files) and not self._is_large(self._text):
            return False
        if self._is_allowed(Allows.CUT):
            return True
        is_large = self._is_allowed(Allows.CUT_IF_LARGE) and self._is_large(self._text)
        return not looks_like_source and (
            is_large or (self._is_allowed(Allows.CUT_IF_LOG) and is_bulk(block))
        )

    def by_file(self) -> list[tuple[Read | None, str]]:
        """Part a read of several files, some of which may be cut, at the line that names each.

        Empty unless each file is named on one short line, in order. Text above the first has no file.
        """
        if len(self._files) < 2 or self.allows or not any(allowed_for([read.path]) for read in self._files):
            return []
        text = str(self._opened or self._unescaped or self._text)
        starts = []
        for read in self._files:
            headings = re.findall(rf"(?m)^\W{{0,8}}{re.escape(read.path)}(?: contents)?\W{{0,8}}$", text)
            if len(headings) != 1:
                return []
            starts.append(f"\n{text}\n".index(f"\n{headings[0]}\n"))
        parts = [text[start:end] for start, end in pairwise([0, *starts, len(text)])]
        return list(zip([None, *self._files], parts, strict=True)) if starts == sorted(starts) else []

    @cached_property
    def own_lines(self) -> Form:
        """The shortest way to show the files' lines as they are."""
        form = self._opened or Form.plain(self._text)
        if all(map(_numbers_are_added, self._files)) and is_numbered_read(form):
            form = form.with_lines_changed(unpadded)
        return min(Form.plain(self._text), form, key=self._encoder.count)

    @cached_property
    def other_form(self) -> Form | None:
        """For a data file that is too large to edit by hand."""
        if not self._is_allowed(Allows.OTHER_FORM) or not self._is_large(self.own_lines):
            return None
        if self._unescaped and not self._is_large(self._unescaped):
            return None  # it may be an envelope's escapes that make it so large
        form = self._shortest_form()
        if self._encoder.count(form) > _MOST_SIZE_OF_OTHER_FORM * self._encoder.count(self.own_lines):
            return None
        return Form([Heading(_markers.other_form(), TO_THE_END), form])

    @property
    def opened_for_cut(self) -> Form | None:
        """One line cannot be cut by lines, whether it is an envelope or the file."""
        return self._opened or (None if "\n" in self._text.strip() else self._unescaped)

    @property
    def cut_looks_different(self) -> bool:
        may_be_the_file = self.opened_for_cut and not self._opened and self._is_allowed(Allows.OTHER_FORM)
        return bool(self.other_form or may_be_the_file)

    def _is_allowed(self, change: Allows) -> bool:
        return self.allows is not None and change in self.allows

    def _is_large(self, text: str) -> bool:
        return self._encoder.count(text) > _TOO_LARGE_TO_EDIT

    @cached_property
    def _opened(self) -> Form | None:
        """If a tool surely wrapped the files in JSON, that with their lines unescaped."""
        return self._unescaped if all(map(self._is_not_the_file, self._files)) else None

    def _is_not_the_file(self, read: Read) -> bool:
        """Whether JSON cannot be the file's own text. A fixture may look just like an envelope."""
        if read.is_numbered or names_language(read.path):
            return True
        return bool(_JSON_IN_A_STRING.search(self._text, 0, _ENVELOPE_START)) and names_settings(read.path)

    @cached_property
    def _unescaped(self) -> Form | None:
        """The envelope with each long string in its own lines. None if the text is no envelope."""
        if not self._opens_envelopes or not _ENVELOPE.search(self._text, 0, _ENVELOPE_START):
            return None
        try:
            block = parse_json(self._text, _as_it_is) or parse_truncated_json(
                self._text, _as_it_is, opens_json=False
            )
        except InputError:
            return None
        if not block or (
            isinstance(block, Section) and not any(isinstance(part, Quoted) for part in block.parts)
        ):
            return None
        if not (form := Encoder(self._encoder.tokenizer, Strings.OWN_LINES).encode(block)):
            return None
        held = sum(len(item) for _, item in form.walk() if isinstance(item, Form) and item.is_plain)
        return form if held > max(0, _MOSTLY * (len(form) - _ENVELOPE_FIELDS)) else None


def _as_it_is(string: str) -> Block:
    return Verbatim("text", string)


def _lists_folder(text: str, path: str) -> bool:
    """Some tools read a folder as they read a file, and give the paths in it."""
    return 2 * text.count(f"\n{path.rstrip('/')}/") > text.count("\n") - text.count("\n\n")


def _numbers_are_added(read: Read) -> bool:
    """Whether numbers before the lines cannot be the file's own, as they are in a table or saved output."""
    if read.is_numbered is None:
        return names_language(read.path) or read.path.endswith(".json")
    return read.is_numbered
