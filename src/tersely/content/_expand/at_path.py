"""The answer to a path: through envelopes and strings, and into the complete part of truncated data."""

import re
from collections import deque
from collections.abc import Iterator, Sequence

from tersely import _markers
from tersely._errors import InputError
from tersely._tokens import Tokenizer
from tersely.content._blocks import Block, Break, Data, Quoted, Section, Xml
from tersely.content._codecs.encode import Encoder, Strings
from tersely.content._codecs.form import Form, Title
from tersely.content._expand.paths import NothingAtPathError, look_up
from tersely.content._parsers.parse import Parser
from tersely.content._patterns.truncation import Extent
from tersely.content._records.syntax import Path, holds_table_form
from tersely.content._records.values import Value, dump, strings_in_envelope

_SHORTEST_TABLE = 400  # characters; a shorter answer stays plain JSON
_SHORTEST_INNER = 40
_MAX_DOCUMENTS = 100
_UP_TO_THE_END = re.compile(r"\*|\[(?:-|\]|[0-9]*:)|\.-[0-9]")


def at_path(text: str, path: str) -> str:
    """The answer is a Form if it is in the table form."""
    finder = _Finder()
    roots = list(finder.documents_in(text))
    if not roots:
        raise InputError("The stored text is not JSON. Use lines, grep or query instead of path.")
    value = finder.find(roots, path)
    encoder = Encoder(Tokenizer(), Strings.SHORTEST)
    if (parts := finder.parts_from(value)) and (form := encoder.encode(Section("truncated-json", "", parts))):
        return form
    answer = _written(value, encoder)
    is_open_ended = finder.is_incomplete and (
        (finder.has_unknown_gap and isinstance(value, dict | list)) or _UP_TO_THE_END.search(path)
    )
    if not is_open_ended:
        return answer
    marked = Form([answer, _markers.may_be_more()])
    return marked if isinstance(answer, Form) else str(marked)


def has_tables(text: str) -> bool:
    """Whether the path `$` gives the text's records in the table form."""
    try:
        return _has_table(at_path(text, "$"))
    except InputError:
        return False


def _has_table(answer: str | None) -> bool:
    return isinstance(answer, Form) and any(isinstance(item, Title) for _, item in answer.walk())


def _written(value: Value, encoder: Encoder) -> str:
    plain = value if type(value) is str else dump(value)
    if len(plain) < _SHORTEST_TABLE:
        return plain
    parse = Parser().parse_inner
    if type(value) is str:
        form = encoder.encode(parse(value))
        return form if form and _has_table(form) else plain
    form = encoder.encode(Data("json", plain, value, parse))
    return form if form and holds_table_form(form) else plain


class _BrokenString(str):
    """A string that was never closed. Its content is already parsed, and is known to be incomplete."""

    content: Block


class _Finder:
    def __init__(self) -> None:
        self.is_incomplete = False
        self.has_unknown_gap = False  # the data parses, so nothing shows which list is incomplete
        self._parser = Parser()
        # Each value that was never closed, with the parts that show it, by its identity.
        self._unclosed: dict[int, tuple[Value, Sequence[Block]]] = {}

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

    def parts_from(self, value: Value) -> Sequence[Block]:
        return self._unclosed[id(value)][1] if id(value) in self._unclosed else ()

    def document_in(self, text: str) -> Value:
        return next(self.documents_in(text), None)

    def documents_in(self, text: str) -> Iterator[Value]:
        if not isinstance(text, _BrokenString):
            return self._documents(self._parser.parse_inner(text), ())
        self.has_unknown_gap |= text.content.kind != "truncated-json"
        return self._documents(text.content, self.parts_from(text)[1:])

    def _documents(self, block: Block, after: Sequence[Block]) -> Iterator[Value]:
        """`after` is what follows the block where it breaks off, such as a notice."""
        match block:
            case Section(kind="truncated-json"):
                yield self._joined([*block.parts, *after])
            case Section():
                for part in block.parts:
                    yield from self._documents(part, block.parts[-1:] if block.kind == "printed" else ())
            case Quoted():
                yield from self._documents(block.content, () if block.is_closed else after)
            case Data():
                if block.extent >= Extent.PARTIAL:
                    self.is_incomplete = self.has_unknown_gap = True
                yield from self.documents_in(block.value) if type(block.value) is str else [block.value]
            case Xml():
                yield {block.tree.root.tag: block.tree.fields(block.tree.root)}

    def _joined(self, parts: Sequence[Block]) -> Value:
        """Put the complete parts together as one value."""
        self.is_incomplete = True
        end = next(index for index, part in enumerate(parts) if isinstance(part, Break | Quoted))
        last = parts[end]
        assert isinstance(last, Break | Quoted)
        complete = {
            part.path: (index, part.value) for index, part in enumerate(parts[:end]) if isinstance(part, Data)
        }
        path: Path = last.path
        if isinstance(last, Quoted):
            value: Value = _BrokenString(last.content.text)
            value.content, start = last.content, end
        else:
            start, value = complete.get(path, (end, {}))
        self._unclosed[id(value)] = value, parts[start:]
        while path:
            step, path = path[-1], path[:-1]
            start, members = complete.get(path, (start, [] if isinstance(step, int) else {}))
            value = [*members, value] if isinstance(step, int) else members | {step: value}
            self._unclosed[id(value)] = value, parts[start:]
        return value

    def _with_inner(self, roots: list[Value]) -> Iterator[Value]:
        pending = deque(roots)
        for _ in range(_MAX_DOCUMENTS):
            if not pending:
                return
            yield pending[0]
            for text in strings_in_envelope(pending.popleft()):
                pending += self.documents_in(text) if len(text) >= _SHORTEST_INNER else ()
