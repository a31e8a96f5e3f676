"""What a block mostly holds, which decides whether it may be changed and how early it is cut."""

import re

from tersely.content._blocks import Block, Data, Quoted, Section
from tersely.content._code.detect import looks_like_code
from tersely.content._line_numbers import is_numbered_read, unnumbered
from tersely.content._parsers.lines import is_program_output
from tersely.content._patterns.findings import is_from_compiler
from tersely.content._patterns.locations import GENERATED_FILE
from tersely.content._patterns.templates import is_noise
from tersely.content._records.values import quote, strings_in_envelope
from tersely.content._text import is_sendable

_MANY_HITS = 400  # a search with more was too wide, and its hits will not be read one by one
_SAMPLE_CHARACTERS = 20_000
_BASE64 = re.compile(r"(?:data:[\w/+.;=-]{1,100},)?[\w+/=\r\n-]{1000,}+", re.A)


def holds_source(block: Block) -> bool:
    """Whether it is mostly lines of code, which the model may quote in an edit."""
    if isinstance(block, Section):
        return 2 * sum(_size(part) for part in block.parts if holds_source(part)) > _size(block)
    if inner := _main_content(block):
        return holds_source(inner) or is_numbered_source(inner.text)
    return block.kind == "code"


def is_numbered_source(text: str) -> bool:
    sample = text[:_SAMPLE_CHARACTERS]
    return is_numbered_read(sample) and looks_like_code("\n".join(map(unnumbered, sample.split("\n"))))


def is_bulk(block: Block) -> bool:
    """Whether little of it is ever used, as with logs, listings and markup."""
    text = block.text
    if isinstance(block, Section):
        return 2 * sum(_size(part) for part in block.parts if is_bulk(part)) > _size(block)
    if inner := _main_content(block):
        return not is_sendable(inner.text) or bool(_BASE64.fullmatch(inner.text)) or is_bulk(inner)
    match block.kind:
        case "html" | "listing" | "binary":
            return True
        case "grep":
            return text.count("\n") > _MANY_HITS or is_from_compiler(text)
        case "diff":
            generated = (file for file in text.split("\ndiff ") if GENERATED_FILE.search(_first_line(file)))
            return 2 * sum(map(len, generated)) > len(text)
        case "log":
            return is_program_output(text) or is_noise(text)
        case "text" | "remains":
            return is_noise(text) or _is_mostly_base64(text[:_SAMPLE_CHARACTERS])
    return False


def _is_mostly_base64(text: str) -> bool:
    return " " not in text[200:1200] and _BASE64.search(text) is not None


def _first_line(text: str) -> str:
    return text.partition("\n")[0]


def _size(block: Block) -> int:
    return len(block.text or (block.content.text if isinstance(block, Quoted) else ""))


def _main_content(block: Block) -> "Block | None":
    """The text that an envelope holds, if that is most of the envelope."""
    if isinstance(block, Quoted):
        return block.content
    if not isinstance(block, Data) or not block.text:
        return None
    longest = max(strings_in_envelope(block.value), key=len, default="")
    written = len(ascii(longest) if block.text.isascii() else quote(longest))
    return block.parse_string(longest) if 2 * written > len(block.text) else None
