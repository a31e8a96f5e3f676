"""What a kind of content is, and the catalogue in which kinds are looked up."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from tersely._errors import InputError
from tersely._tokens import Tokenizer
from tersely.content._cutting.ranking.query import Query
from tersely.content._cutting.units import Unit
from tersely.content._normalize.terminal import clean
from tersely.content._text import Text


def _never(text: str) -> bool:
    return False


@dataclass(frozen=True)
class Goal:
    """What a cut is for. Few kinds need it."""

    query: Query
    budget: int
    tokenizer: Tokenizer
    kinds: "Catalogue"  # for a text that holds others
    own_lines: bool = False  # the text is a file: each line that is shown must be whole and as it is there


@dataclass(frozen=True)
class Kind:
    """A kind of content. Unless it is exact, it sees text with no BOM or colour codes, and LF line ends."""

    name: str
    detect: Callable[[str], bool]
    split: Callable[[str, Goal], list[Unit]]
    lossless_forms: Callable[[str], Iterable[str]] = lambda text: ()
    # Whether it must see and show each line of this text as in the file, CR included.
    exact: Callable[[str], bool] = _never
    # Whether the text is in a strict syntax of the kind's own, where what looks like our notation is data.
    is_strict: Callable[[str], bool] = _never
    # Whether one of its forms is known to have no shorter form, which spares a second look.
    is_final: Callable[[str], bool] = _never
    # The warning for a text that is said to be of this kind and is not. Without one, any text will do.
    mismatch: str = ""
    # The kind to take instead if the text had colour codes, which only a program's output has.
    if_coloured: "Kind | None" = None
    # More forms, for a reader who needs what an inner document says but not its white space and escapes.
    forms_for_model: Callable[[str], Iterable[str]] = lambda text: ()
    # Whether it is mostly not worth reading, as logs and markup are. Such a result is cut early.
    is_bulk: Callable[[str], bool] = _never
    # Whether `split` heeds `Goal.own_lines`. If not, a file of this kind is cut as plain text.
    can_keep_lines: bool = False
    # Whether it is made of other kinds. Such a kind is not looked for inside another text.
    is_wrapper: bool = False


@dataclass
class Catalogue:
    """The kinds, in the order in which they are tried. The last takes any text."""

    order: list[Kind] = field(default_factory=list)
    aliases: dict[str, Kind] = field(default_factory=dict)

    @property
    def fallback(self) -> Kind:
        return self.order[-1]

    def by_name(self) -> dict[str, Kind]:
        return {kind.name: kind for kind in self.order} | self.aliases

    def detect(self, text: str) -> Kind:
        """The kind of a cleaned text. Raises InputError for one that its own kind refuses to read."""
        return next(kind for kind in self.order if kind.detect(text))

    def inner(self, text: str) -> tuple[Kind, str]:
        """The kind of a text found inside another, and the text as that kind sees it."""
        cleaned = clean(text)
        try:
            kind = next(kind for kind in self.order if not kind.is_wrapper and kind.detect(cleaned))
        except InputError:
            kind = self.fallback
        return kind, Text(text) if kind.exact(cleaned) else cleaned
