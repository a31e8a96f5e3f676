"""Code without its comments and spare whitespace, and with the same meaning."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from tersely._errors import ConfigError
from tersely._extras import MissingExtraError
from tersely._report import Notice, Report, Step
from tersely._tokens import Tokenizer, require_text
from tersely.content._code.infer import infer
from tersely.content._code.languages import LANGUAGES, language_named
from tersely.content._code.lexers import scan
from tersely.content._code.parse import from_bytes, to_bytes
from tersely.content._code.scan import Scan
from tersely.content._code.strip import Options, strip
from tersely.content._text import BOM, refuse_oversize

_FENCE = re.compile(rb"^([ \t]*)(`{3,}+(?![^\n]*`)|~{3,}+)[ \t]*([\w+#-]*)([^\n]*)\n?", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Compacted(Report):
    """`language` is None where it is not known, or where fenced blocks are in different ones."""

    text: str
    language: str | None


class _Outcome(NamedTuple):
    source: bytes
    language: str | None
    warnings: tuple[Notice, ...] = ()


class _Fence(NamedTuple):
    opening: int
    start: int
    end: int
    label: str
    indented: bool


def compact_code(
    text: str,
    *,
    language: str | None = None,
    remove_comments: bool = True,
    trim_indentation: bool = True,
    collapse_blank_lines: bool = True,
) -> Compacted:
    """Remove comments, common indentation, trailing whitespace and blank lines from source code.

    In a text with fenced blocks, only the blocks change. Code that cannot be read with certainty
    comes back as it was, with a warning.
    """
    require_text(text)
    options = Options(
        remove_comments=remove_comments,
        trim_indentation=trim_indentation,
        collapse_blank_lines=collapse_blank_lines,
    )
    language = _checked(language)
    source = to_bytes(text.removeprefix(BOM))
    refuse_oversize(len(source))
    fences = list(_fences(source))
    if fences and not _is_quoted(fences[0], source, language):
        outcome = _compact_fenced(source, fences, language, options)
    else:
        outcome = _compact(source, language, options)
    output = text if outcome.source == source else from_bytes(outcome.source)
    before, after = Tokenizer().count_each([text, output])
    if after > before:
        output, after = text, before
    step = Step(method="unchanged" if output == text else "code", input_tokens=before, output_tokens=after)
    return Compacted(text=output, language=outcome.language, compression=(step,), warnings=outcome.warnings)


def _checked(language: object) -> str | None:
    known = language_named(language) if isinstance(language, str) else None
    if language is not None and known is None:
        raise ConfigError(f"Unknown language {language!r}. Use one of: {', '.join(LANGUAGES)}.")
    return known


def _compact(source: bytes, language: str | None, options: Options) -> _Outcome:
    if not source.strip():
        return _Outcome(source, language)
    if b"\0" in source:
        return _Outcome(source, None, (Notice("binary", "The input is unchanged, as it holds NUL bytes."),))
    try:
        language, found = _read(source, language)
    except MissingExtraError as error:
        return _Outcome(source, None, (Notice("unknown-language", f"The code is unchanged. {error}"),))
    if language is None:
        message = "The code is unchanged, as its language is not certain. Name the language."
        return _Outcome(source, None, (Notice("unknown-language", message),))
    if found:
        stripped = strip(source, found, language, options)
        # The safety net: whatever was removed, what is left must parse to the same tree.
        if stripped == source or ((again := scan(stripped, language)) and again.shape == found.shape):
            return _Outcome(stripped, language)
    message = f"The code is unchanged, as it cannot be read as {language} with certainty."
    return _Outcome(source, language, (Notice("unparsed-code", message),))


def _read(source: bytes, language: str | None) -> tuple[str | None, Scan | None]:
    return (language, scan(source, language)) if language else infer(source) or (None, None)


def _compact_fenced(source: bytes, fences: list[_Fence], language: str | None, options: Options) -> _Outcome:
    pieces: list[bytes] = []
    outcomes: list[_Outcome] = []
    position = 0
    for fence in fences:
        block = source[fence.start : fence.end]
        labelled = language_named(fence.label)
        if fence.label and not labelled:
            message = f"The {fence.label!r} block is unchanged, as it is not in: {', '.join(LANGUAGES)}."
            outcome = _Outcome(block, None, (Notice("unknown-language", message),))
        else:  # an indented block belongs to a list item only as long as it stays indented
            outcome = _compact(block, labelled or language, replace(options, keep_margin=fence.indented))
        pieces += source[position : fence.start], outcome.source
        outcomes.append(outcome)
        position = fence.end
    languages = {outcome.language for outcome in outcomes} - {None}
    warnings = dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings)
    language = languages.pop() if len(languages) == 1 else None
    return _Outcome(b"".join([*pieces, source[position:]]), language, tuple(warnings))


def _fences(source: bytes) -> Iterator[_Fence]:
    marks = _FENCE.finditer(source)
    for opening in marks:
        closings = (
            mark.start()
            for mark in marks
            if mark[2].startswith(opening[2])
            and not (mark[3] + mark[4]).strip()
            and len(mark[1]) < len(opening[1]) + 4
        )
        end = next(closings, len(source))
        yield _Fence(opening.start(2), opening.end(), end, opening[3].decode(), bool(opening[1]))


def _is_quoted(fence: _Fence, source: bytes, language: str | None) -> bool:
    """Whether `source` is itself code, with the fence in one of its strings or comments."""
    try:
        _, found = _read(source, language)
    except MissingExtraError:
        return False
    spans = found.literals + found.comments if found else []
    return any(start < fence.opening < end for start, end in spans)
