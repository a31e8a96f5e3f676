"""The facts that an agent went on to use: what a reply quotes that only a tool had shown it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tersely._markers import ref_in
from tersely.conversation import View

# ASCII runs stand alone, since many scripts put no space around an identifier.
_WORD = re.compile(r"[0-9A-Za-z_]+|[^\W0-9A-Za-z_]+")
_INSIDE_WORD = re.compile(r"(?<=\w)\w", re.ASCII)
_JOINED_WORDS = re.compile(r"\w++(?:[./@#-]++\w++)*+", re.ASCII)
_NOT_PLAIN = re.compile(r"[0-9_./@]|[a-z][A-Z]")
_FOLDER = re.compile(r"(\S{1,500}?)(?:/|/?:)")
_SHORTEST_IDENTIFIER = 5
_SHORTEST_LINE = 25


class Facts:
    """Knows which facts each request needed, and finds them in any text in one pass over it."""

    def __init__(self, views: Sequence[View], requests: Sequence[int], system: str) -> None:
        quoted = [_quoted_in_reply(views, start) for start in requests]
        self._by_word = _index(set().union(*quoted))
        self._found: dict[str, frozenset[str]] = {}
        self.needed: list[dict[str, str]] = []  # for each request: each fact, and the shortest result with it
        from_tools, from_others = dict[str, str](), set(self.in_text(system))
        for done, length, quotes in zip([0, *requests], requests, quoted, strict=False):
            for view in views[done:length]:
                for text in view.result_texts:
                    for fact in self.in_text(text):
                        from_tools[fact] = min(from_tools.get(fact, text), text, key=len)
                from_others.update(*map(self.in_text, _texts_of(view)))
            self.needed.append(
                {fact: from_tools[fact] for fact in quotes if fact in from_tools and fact not in from_others}
            )

    def shown_by(self, view: View, original: View | None) -> frozenset[str]:
        """Given the `original` of a message that a stable stage sent, other forms of a fact count too."""
        shown = set[str]().union(*map(self.in_text, [*view.result_texts, *_texts_of(view)]))
        for before, sent in zip(original.result_texts if original else (), view.result_texts, strict=False):
            if missing := self.in_text(before) - shown:
                shown |= missing & _paths_under_folders(sent) if ref_in(sent) else missing  # only a cut loses
        return frozenset(shown)

    def in_text(self, text: str) -> frozenset[str]:
        if text not in self._found:
            self._found[text] = frozenset(
                fact
                for word in _WORD.finditer(text)
                for fact, offset in self._by_word.get(word[0], ())
                if _stands_at(text, fact, word.start() - offset)
            )
        return self._found[text]


def _paths_under_folders(text: str) -> set[str]:
    """A listing or a search may state a folder once, on a line above the names in it."""
    paths, folder = set[str](), None
    for line in text.split("\n"):
        if heading := _FOLDER.fullmatch(line):
            folder = heading[1].removeprefix("./").strip("/")
        elif not line:
            folder = None
        elif folder:
            paths.update(f"{folder}/{name}" for name in _JOINED_WORDS.findall(line))
    return paths


def _texts_of(view: View) -> Iterator[str]:
    """A message's own words, and each value in its calls."""
    yield view.text
    for call in view.calls:
        try:
            values = [json.loads(call.arguments)]
        except (ValueError, RecursionError):
            values = [call.arguments]
        while values:
            value = values.pop()
            if isinstance(value, dict | list):
                values += value.values() if isinstance(value, dict) else value
            else:
                yield str(value)


def _quoted_in_reply(views: Sequence[View], at: int) -> set[str]:
    """The identifiers and long lines in the reply that starts at `at`."""
    quotes = set[str]()
    while at < len(views) and views[at].role == "assistant":
        for text in _texts_of(views[at]):
            words = _JOINED_WORDS.findall(text)
            quotes.update(w for w in words if len(w) >= _SHORTEST_IDENTIFIER and _NOT_PLAIN.search(w))
            lines = map(str.strip, text.splitlines())
            # A line that opens with a quote mark is JSON, whose values count but whose layout does not.
            quotes.update(line for line in lines if len(line) >= _SHORTEST_LINE and line[0] not in '"{[')
        at += 1
    return quotes


def _index(facts: set[str]) -> dict[str, list[tuple[str, int]]]:
    """File each fact under its rarest word, with that word's offset in it."""
    uses = Counter(word for fact in facts for word in _WORD.findall(fact))
    by_word = defaultdict(list)
    for fact in facts:
        if word := min(_WORD.finditer(fact), key=lambda word: uses[word[0]], default=None):
            by_word[word[0]].append((fact, word.start()))
    return by_word


def _stands_at(text: str, fact: str, start: int) -> bool:
    """ORD-100 is not shown by ORD-1000."""
    return (
        start >= 0
        and text.startswith(fact, start)
        and not _INSIDE_WORD.match(text, start)
        and not _INSIDE_WORD.match(text, start + len(fact))
    )
