"""Chooses the lossless form of a block: the smallest candidate that decodes back."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cache, cached_property
from itertools import zip_longest
from typing import NamedTuple

from tersely import _markers
from tersely._tokens import Tokenizer
from tersely.content._blocks import Block, Break, Data, Lines, Quoted, Section, Table, Xml
from tersely.content._codecs import xml
from tersely.content._codecs.form import TO_THE_END, Form, Heading, Title, count_lines
from tersely.content._codecs.lines.encode import has_line_form, line_forms
from tersely.content._codecs.tables import grid
from tersely.content._codecs.tables.layout import Layout, if_shown_exactly
from tersely.content._codecs.tables.reader import decodes_to, is_field_list
from tersely.content._parsers.traits import holds_source, is_numbered_source
from tersely.content._patterns.truncation import Extent
from tersely.content._records import syntax
from tersely.content._records.embedded import may_hold_json, open_strings
from tersely.content._records.values import dump
from tersely.content._text import is_sendable

# Another notation takes some of the model's attention, so it must save this share and this many tokens.
_LEAST_SHARE_SAVED, _LEAST_TOKENS_SAVED = 0.04, 15
_OTHER_NOTATIONS = ("table", "xml", "yaml", "python-data", "invalid-json")
_SURELY_SHORTER = 0.65  # of the characters that are not white space: minified JSON cannot win


class Strings(Enum):
    """How a long string in some data is shown."""

    EXACT = auto()  # so that `to_json` can write the same string again
    SHORTEST = auto()  # in the lossless form of its own content
    OWN_LINES = auto()  # as the lines of a file, which the model may quote in an edit


class _Candidate(NamedTuple):
    form: Form
    decodes_back: Callable[[], bool] = lambda: True  # the default is for a form whose parts were each checked


def has_notation(text: str) -> bool:
    """Whether the text holds a marker or the table form, as only our own output does."""
    return _markers.has_marker(text) or syntax.holds_table_form(text)


def is_encoded(block: Block) -> bool:
    """Whether the text shows a sign of one of our forms. It then stays as it is, so that forms never nest.

    In valid JSON, such a sign can only be part of a string.
    """
    text = block.text
    if isinstance(block, Lines) and (has_line_form(text) or is_field_list(text)):
        return True
    return block.kind != "json" and has_notation(text)


class Encoder:
    def __init__(self, tokenizer: Tokenizer, strings: Strings) -> None:
        self.tokenizer = tokenizer
        self._strings = strings
        self._tokens: dict[str, int] = {}
        self._shown: dict[str, str | None] = {}

    def count(self, text: str) -> int:
        if text not in self._tokens:
            self._tokens[text] = self.tokenizer.count(text)
        return self._tokens[text]

    def encode(self, block: Block) -> Form | None:
        """None if the block's own text is best."""
        candidates = [] if is_encoded(block) else list(self._candidates(block))
        if len(candidates) > 1:
            candidates.sort(key=lambda candidate: self.count(candidate.form))
        return next((form for form, check in candidates if self._saves(form, block) and check()), None)

    def _saves(self, form: str, block: Block) -> bool:
        if not block.text:
            return True  # the section that it is a part of is measured
        before = self.count(block.text)
        least = max(_LEAST_TOKENS_SAVED, _LEAST_SHARE_SAVED * before) if block.kind in _OTHER_NOTATIONS else 1
        return form != block.text and before - self.count(form) >= least

    def _candidates(self, block: Block) -> Iterator[_Candidate]:
        match block:
            case Lines() if self._strings is not Strings.OWN_LINES:
                yield from map(_Candidate, line_forms(block.text, block.kind))
            case Data():
                yield from self._data_candidates(block)
            case Table():
                if lines := grid.encode_table(block):
                    yield _Candidate(
                        _with_caveat(lines, min(block.extent, Extent.PARTIAL)),
                        lambda: grid.decodes_to_table(lines, block),
                    )
            case Xml():
                yield _Candidate(_with_caveat(xml.encode(block), block.extent))
                yield from map(_Candidate, line_forms(block.text, "text"))
            case Section():
                yield from map(_Candidate, filter(None, [self._section(block)]))
            case Quoted():
                yield _Candidate(self._quoted(block))
            case Break():
                yield _Candidate(Form([Heading(_markers.truncated(block.path), TO_THE_END)]))

    def _data_candidates(self, data: Data) -> Iterator[_Candidate]:
        is_valid_json = data.kind == "json" and bool(data.text)
        if data.kind == "invalid-json" and self._strings is Strings.EXACT:
            return  # the caller of `compress` may be looking for the fault
        table = None if data.has_repeated_keys else self._table_form(data, is_valid_json)
        if table:
            yield table
        text = data.text
        solid = len(text) - text.count(" ") - text.count("\n") - text.count("\t") - 5 * text.count("\\u")
        may_win = not table or len(table.form) > _SURELY_SHORTER * solid or not table.decodes_back()
        if is_valid_json and may_win and self._strings is not Strings.OWN_LINES:
            yield _Candidate(Form(list(map(dump, data.value if data.is_lines else [data.value]))))

    def _table_form(self, data: Data, is_valid_json: bool) -> _Candidate | None:
        is_exact = is_valid_json and self._strings is Strings.EXACT
        value = data.value
        if self._strings is not Strings.OWN_LINES and (not data.text or may_hold_json(data.text)):
            value = open_strings(value, exactly=is_exact)
        show = if_shown_exactly if is_exact else lambda string: self._show_string(string, data)
        layout = Layout(show, data.extent)
        is_part = data.extent >= Extent.FIRST
        lines = (
            layout.part(data.path, value, data.is_lines) if is_part else layout.document(value, data.is_lines)
        )
        if not lines:
            return None
        notes = [_markers.read_from(data.notation, data.fault)] if data.notation or data.fault else []
        is_spelled = data.kind == "python-data"
        expected = data.value if is_exact else value

        @cache
        def decodes_back() -> bool:
            return decodes_to(lines, expected, data.path, None if is_exact else show, is_spelled=is_spelled)

        return _Candidate(
            _with_caveat([*(Heading(note, TO_THE_END) for note in notes), *lines], data.extent), decodes_back
        )

    def _show_string(self, string: str, data: Data) -> str | None:
        """None if it is best left in quotes."""
        if string not in self._shown:
            form = (
                Form.plain(string)
                if self._strings is Strings.OWN_LINES
                else self._content(data.parse_string(string))
            )
            self._shown[string] = form if (form != string or "\n" in form) and is_sendable(form) else None
        return self._shown[string]

    def _content(self, block: Block) -> Form:
        """What a string holds, in its own lossless form."""
        is_source = block.kind != "json" and (holds_source(block) or is_numbered_source(block.text))
        return (None if is_source else self._for_model.encode(block)) or Form.plain(block.text)

    @cached_property
    def _for_model(self) -> "Encoder":
        return Encoder(self.tokenizer, Strings.SHORTEST) if self._strings is Strings.EXACT else self

    def _quoted(self, quoted: Quoted) -> Form:
        content = self._content(quoted.content)
        is_json = quoted.path and quoted.content.kind == "truncated-json" and content != quoted.content.text
        fence = syntax.fence_for(content)
        opening = syntax.labelled(quoted.path, syntax.HOLDS_JSON if is_json else fence)
        if quoted.is_closed:
            return Form([Heading(opening, count_lines([content, fence])), content, fence])
        return Form([Heading(opening, TO_THE_END), *filter(None, [content])])

    def _section(self, section: Section) -> Form | None:
        items: list[str] = []
        must_start_line = is_changed = False
        for part, following in zip_longest(section.parts, section.parts[1:]):
            form = self.encode(part)
            if form is None and not part.text:
                return None
            is_changed |= form is not None
            shown = Form.plain(part.text) if form is None else form
            stays_in_line = isinstance(part, Quoted) and not part.path
            has_own_lines = form is not None and not stays_in_line and (not part.text or "\n" in form[:-1])
            if (
                (has_own_lines or must_start_line or part.kind == "remains")
                and items
                and "\n" not in (items[-1][-1:], shown[:1])
            ):
                items.append("\n")
            items.append(shown)
            if part.text.endswith("\n") and not shown.endswith("\n"):
                items.append("\n")
            if (
                isinstance(part, Data)
                and part.notation
                and isinstance(part.value, dict)
                and isinstance(following, Lines)
            ):
                items.append("\n" + _markers.end_of_data())  # nothing else shows where the fields end
            must_start_line = has_own_lines
        return Form(items, "") if is_changed else None


def _with_caveat(lines: list[str], extent: Extent) -> Form:
    """A table of records that are surely incomplete says so, since the notice may be deep inside it."""
    has_table = extent is Extent.PARTIAL and any(isinstance(line, Title) for line in lines)
    return Form([Heading(_markers.may_be_more(), TO_THE_END), *lines] if has_table else lines)
