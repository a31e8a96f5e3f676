"""Removing comments and whitespace from around the parts of code that must not change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from os.path import commonprefix

from tersely.content._code.scan import Scan, Span

# Stand-ins while whitespace is edited. UTF-8 never uses these bytes.
_KEPT, _COMMENT, _LINE_BREAK = b"\xff", b"\xfe", b"\xfd"
_COMMENTS = re.compile(rb"[\xfd\xfe][\xfd\xfe \t]*")
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")

# Comments that a compiler, bundler or runner acts on. A match may take in the lines that belong to it.
_BLANK_LINE = rb"(?:\r?\n[ \t]*(?=\r?\n))?"
_SCRIPT_DIRECTIVE = (
    rb"///\s*<(?:reference|amd-)|(?://++|/\*)[\s*]*+@ts-|//[#@] ?source(?:Mapping)?URL="
    rb"|/\*\s*(?:[#@]__[A-Z_]+__|webpack[A-Z]|@vite-ignore)"
    rb"|(?://|/\*(?:(?!\*/)[^@])*+)[ \t]*@(?:jsx|flow\b|(?:jest|vitest)-environment)"
)
_DIRECTIVES = {
    language: re.compile(pattern)
    for language, pattern in {
        "python": rb"# /// [\w-]+(?:\r?\n#[^\r\n]*)*|#\s*(?:type|cython|distutils):",
        "javascript": _SCRIPT_DIRECTIVE,
        "typescript": _SCRIPT_DIRECTIVE,
        "go": rb"//(?:go:build| ?\+build) [^\r\n]*"
        + _BLANK_LINE
        + rb"|//(?:go:|export |extern |line )|/\*line "
        rb"|// ?(?i:(?:unordered )?output:)[^\r\n]*(?:\r?\n[ \t]*//[^\r\n]*)*",
        "shell": rb"#(?:SBATCH|PBS|BSUB|compdef|\$|! ?nix)\b|### BEGIN INIT INFO(?:\r?\n#[^\r\n]*)*",
        "sql": rb"/\*(?:\+|M?!)|--\+|--\s*(?:\+goose|\+migrate|migrate:|name:|liquibase|changeset|rollback)",
        "css": rb"/\*[#@] ?sourceMappingURL=|/\*!? ?(?:rtl:|purgecss |autoprefixer)",
        "php": rb"/\*\*(?:(?!\*/)[\s\S])*?[\s*]@(?:[A-Z]|(?:dataProvider|depends|test)\b)",
        "ruby": rb"#.{0,80}?\b(?i:frozen[_-]string[_-]literal|shareable[_-]constant[_-]value|warn[_-]indent):"
        rb"|# typed: ",
        "swift": rb"// ?swift-tools-version",
        "yaml": rb"#cloud-config|#@|# ?@package",
    }.items()
}
_OPENING_DIRECTIVE = re.compile(rb"#!|#.*coding[:=]")


@dataclass(frozen=True, kw_only=True)
class Options:
    remove_comments: bool
    trim_indentation: bool
    collapse_blank_lines: bool
    keep_margin: bool = False


def strip(source: bytes, scan: Scan, language: str, options: Options) -> bytes:
    pieces: list[bytes] = []
    kept: list[bytes] = []
    position = 0
    for start, end, stand_in in _spans(source, scan, language, options):
        pieces += source[position:start], stand_in
        if stand_in == _KEPT:
            kept.append(source[start:end])
        position = end
    pieces.append(source[position:])
    # How far a YAML scalar is indented can be measured from the key above it.
    keep_margin = options.keep_margin or (language == "yaml" and any(b"\n" in text for text in kept))
    masked = _edit_lines(b"".join(pieces), options, keep_margin)
    between = masked.split(_KEPT)
    return b"".join(piece for pair in zip(between, [*kept, b""], strict=True) for piece in pair)


def _spans(source: bytes, scan: Scan, language: str, options: Options) -> Iterator[tuple[int, int, bytes]]:
    """Yield each literal and comment with its stand-in, in order and without overlaps."""
    spans: list[tuple[Span, bool]] = [(span, False) for span in scan.literals]
    spans += ((span, True) for span in scan.comments)
    opening = re.match(rb"\s*[^\n]*\n?[^\n]*", source)
    directive = _DIRECTIVES.get(language)
    position = 0
    for (start, end), is_comment in sorted(spans, key=lambda item: (item[0][0], -item[0][1])):
        if end <= position:
            continue
        if not is_comment or start < position:
            stand_in = _KEPT
        elif directive and (found := directive.match(source, start)):
            stand_in, end = _KEPT, max(end, found.end())
        elif not options.remove_comments or (
            opening and start < opening.end() and _OPENING_DIRECTIVE.match(source, start, end)
        ):
            stand_in = _KEPT
        else:
            # A line break in a comment can end a statement. In C and Kotlin it ends nothing.
            stand_in = (
                _LINE_BREAK
                if language not in ("c", "cpp", "kotlin") and b"\n" in source[start:end]
                else _COMMENT
            )
        yield max(start, position), end, stand_in
        position = end


def _edit_lines(masked: bytes, options: Options, keep_margin: bool) -> bytes:
    lines: list[bytes] = []
    movable: dict[int, bytes] = {}  # the indentation of each line where that is only layout
    continued = False  # a backslash joins the next line to its own, even an empty one
    for line, ending, had_comment in _lines_without_comments(masked):
        bare = line.rstrip(b" \t")
        if bare and not continued:
            movable[len(lines)] = _indentation(line)
        if bare or continued or not (had_comment or options.collapse_blank_lines):
            trim = options.trim_indentation and not bare.endswith(b"\\")
            lines.append((bare if trim else line) + ending)
        continued = bare.endswith(b"\\")
    if options.trim_indentation and not keep_margin:
        margin = len(commonprefix(list(movable.values())))  # noqa: RUF071 (these are not paths)
        for index in movable:
            lines[index] = lines[index][margin:]
    return b"".join(lines)


def _lines_without_comments(masked: bytes) -> Iterator[tuple[bytes, bytes, bool]]:
    """Yield each line, its line end, and whether a comment went from it."""
    for whole in _LINE.findall(masked):
        line = whole.removesuffix(b"\n").removesuffix(b"\r")
        ending = whole[len(line) :]
        if not _COMMENTS.search(line):
            yield line, ending, False
            continue
        code = _COMMENTS.sub(_separator, line.strip(b" \t" + _COMMENT + _LINE_BREAK))
        first, *others = code.split(_LINE_BREAK)
        line = _indentation(line) + first if code else b""
        for other in others:
            yield line, ending or b"\n", True
            line = other
        yield line, ending, True


def _separator(comments: re.Match[bytes]) -> bytes:
    """What keeps apart the tokens on either side of some comments."""
    if _LINE_BREAK in comments[0]:
        return _LINE_BREAK
    return b"" if comments.string[comments.start() - 1] in b" \t" else b" "


def _indentation(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]
