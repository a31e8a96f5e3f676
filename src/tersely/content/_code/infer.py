"""Working out the language of some code, surely enough to delete its comments."""

import re

from tersely._extras import MissingExtraError
from tersely.content._code.detect import looks_like_code
from tersely.content._code.languages import LANGUAGES, language_scores
from tersely.content._code.lexers import scan
from tersely.content._code.parse import from_bytes, parse
from tersely.content._code.scan import Scan, outside

# Text in another language rarely parses as one of these. Almost any text passes for the others.
_STRICT = ("python", "javascript", "typescript", "go", "rust", "java")
_STRICT_EXTRAS = ("csharp", "kotlin", "php", "swift")
_CALL_OR_ASSIGNMENT = re.compile(rb"^[ \t]*\w[^#\n]{0,200}?(?:\w\(|=)", re.MULTILINE)
# A line of Markdown, a Dockerfile or a Makefile.
_NOT_SHELL = re.compile(rb"^(?:[A-Z][a-z]*,? [a-z]|[-*>|] |\d+\. |[A-Z]+ |[\w.-]+:\s)", re.MULTILINE)
# These are looked for with a _ in the place of each literal and comment. To C, `include <a.h>` is a literal.
_GIVEAWAYS = {
    **dict.fromkeys(("c", "cpp"), re.compile(rb"^#(?:_| *(?:include|define|ifndef|pragma)\b)", re.MULTILINE)),
    "css": re.compile(rb"\A(?:[^{}]*+\{){1,3}[\s_]*+[\w-]++ ?:[^{};]*+[;}]"),
    "ruby": re.compile(
        rb"^[ \t]*+(?:def \w|(?:class|module) [A-Z]|(?:require(?:_relative)?|puts) _)| (?:do|\{) \|\w|_ do$",
        re.MULTILINE,
    ),
    "sql": re.compile(rb"^(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP) [^;]{1,500};", re.MULTILINE),
}
_NOT_YAML = re.compile(rb"^(?![\s#%\]}]|---|\.\.\.|-\s|[^\n]{1,200}?:(?:\s|\Z))[^\n]", re.MULTILINE)


def infer(source: bytes) -> tuple[str, Scan] | None:
    """Return the language and its reading, unless another that is as likely finds other comments.

    Raises MissingExtraError if nothing reads it, and a likely language's grammar is not installed.
    """
    text = from_bytes(source)
    scores = language_scores(text, LANGUAGES)
    if scores is None:
        return None
    if not scores:
        return _by_grammar_alone(source)
    readings: list[tuple[str, Scan]] = []
    missing = None
    for language, score in scores.items():
        if readings and 2 * score <= scores[readings[0][0]]:
            break
        try:
            found = scan(source, language)
        except MissingExtraError as error:
            found, missing = None, error
        if found and _is_plausible(language, score == max(scores.values()), text, source, found):
            readings.append((language, found))
    if missing and not readings:
        raise missing
    return _if_agreed(readings)


def _by_grammar_alone(source: bytes) -> tuple[str, Scan] | None:
    if not _CALL_OR_ASSIGNMENT.search(source):
        return None
    readings = [(language, found) for language in _STRICT if (found := scan(source, language))]
    # `KEY=a#b` parses as Python, but is more often a setting.
    if readings and readings[0][0] == "python" and (found := scan(source, "shell")):
        readings.append(("shell", found))
    return _if_agreed(readings)


def _if_agreed(readings: list[tuple[str, Scan]]) -> tuple[str, Scan] | None:
    agreed = all(found.comments == readings[0][1].comments for _, found in readings)
    return readings[0] if readings and agreed else None


def _is_plausible(language: str, is_likeliest: bool, text: str, source: bytes, found: Scan) -> bool:
    if language in _STRICT + _STRICT_EXTRAS or text.startswith("#!"):
        return True
    if not is_likeliest:
        return False
    code = b"_".join(outside(source, sorted(found.literals + found.comments)))
    if language == "yaml":
        return not _NOT_YAML.search(source)
    if language == "shell":
        return not _NOT_SHELL.search(code)
    if (is_sure := bool(_GIVEAWAYS[language].search(code))) or language in ("css", "ruby"):
        return is_sure
    return looks_like_code(text) or parse(source, "c" if language == "cpp" else language) is not None
