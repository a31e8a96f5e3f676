"""Fills a prompt's placeholders, and applies the compression that each, and the template, asks for."""

from collections.abc import Sequence
from typing import NamedTuple

from tersely._errors import InputError, ModelError
from tersely._report import Notice
from tersely._tokens import Tokenizer
from tersely.content import Ranking, compress
from tersely.prompts._code import compact, compact_template
from tersely.prompts._heuristic import Asked, data_kind, keep_sentences
from tersely.prompts._inputs import Input
from tersely.prompts._loader import Prompt
from tersely.prompts._problems import Skipped
from tersely.prompts._protected import Span
from tersely.prompts._results import PromptStep
from tersely.prompts._schema import Settings
from tersely.prompts._template import Placeholder, Template, placeholders
from tersely.prompts._toon import to_toon

_LOCAL_MODELS = {
    "heuristic": "local-heuristic-v1",
    "toon": "local-heuristic-v1",
    "table": "local-table-v1",
    "code": "local-code-compactor-v1",
}
_SKIPPED = {"heuristic": "compression", "toon": "conversion to TOON", "table": "conversion to a table"}
_LONGEST_QUESTION = 2000  # characters; a longer value is material to read, and would match everything


def method_for(placeholder: Placeholder, declared: Input | None) -> tuple[str, Settings]:
    """The method that applies to a placeholder ("" for none), and its options."""
    blocks = declared.compression if declared else {}
    code, heuristic = blocks.get("code", {}), blocks.get("heuristic", {})
    if placeholder.modifier in ("table", "toon"):
        return placeholder.modifier, {}
    if placeholder.modifier in ("compact", "code") or code.get("enabled"):
        return "code", code
    if placeholder.modifier == "compress" or heuristic.get("enabled"):
        return "heuristic", heuristic
    return "", {}


class _Inserted(NamedTuple):
    span: Span
    method: str
    fenced: bool


class Compressor:
    def __init__(
        self, prompt: Prompt, values: dict[str, str], warnings: list[Notice], ranking: Ranking
    ) -> None:
        self._ranking = ranking
        self.steps: list[PromptStep] = []
        self._prompt, self._values, self._warnings = prompt, values, warnings

    def fill(self, compression: Settings) -> tuple[str, str]:
        """Return the system instructions and the template, after all local compression."""
        system, _ = self._insert(self._prompt.file.system)
        text, inserted = self._insert(self._prompt.file.template)
        code, heuristic = compression.get("code", {}), compression.get("heuristic", {})
        if text and code.get("enabled"):
            if heuristic.get("enabled"):
                cause = "Heuristic compression was skipped, since compression.code is enabled."
                self._warnings.append(Notice("POK032", cause))
            notices: list[Notice] = []
            unfenced = [value.span for value in inserted if not value.fenced]
            toon = [value.span for value in inserted if value.method in ("table", "toon")]
            compacted = compact_template(text, code, unfenced, toon, notices)
            text = self._record("code", text, compacted, None, notices)
        elif text and heuristic.get("enabled"):
            data = [
                value.span
                for value in inserted
                if value.method in ("table", "toon", "code") or data_kind(text[slice(*value.span)])
            ]
            _, text = self._heuristic(text, heuristic, None, [Asked(system, [system])], data)
        self._warnings += self._ranking.warnings
        return system, text

    def take_remote(self, text: str, reply: str | ModelError, model: str) -> str:
        """Record TheTokenCompany's step, in our own token counts, and return the template to send."""
        before, after = Tokenizer().count_each([text, reply if isinstance(reply, str) else text])
        if isinstance(reply, ModelError) or after > before:
            cause = reply if isinstance(reply, ModelError) else "its output is larger than the input"
            self._warnings.append(Notice("POK057", f"TheTokenCompany left the template unchanged: {cause}"))
            reply, after = text, before
        self.steps.append(
            PromptStep(
                method="thetokencompany",
                model=model,
                scope="prompt_template",
                input_tokens=before,
                output_tokens=after,
            )
        )
        return reply

    def _insert(self, section: Template) -> tuple[str, list[_Inserted]]:
        pieces, inserted, length = [], [], 0
        for part in section:
            if isinstance(part, str):
                text = part
            else:
                method, text = self._value(part, section)
                inserted.append(
                    _Inserted((length, length + len(text)), method, part.fence_language is not None)
                )
            pieces.append(text)
            length += len(text)
        return "".join(pieces), inserted

    def _value(self, placeholder: Placeholder, section: Template) -> tuple[str, str]:
        name, declared = placeholder.name, self._prompt.inputs.get(placeholder.name)
        if name not in self._values:
            return "", "" if declared and declared.optional else placeholder.written
        value = self._values[name]
        method, options = method_for(placeholder, declared)
        if method == "heuristic":
            return self._heuristic(value, options, name, self._implied_queries(name, section))
        if method == "code":
            notices: list[Notice] = []
            compacted = compact(value, options, notices, placeholder.fence_language)
            return method, self._record(method, value, compacted, name, notices)
        if method in ("table", "toon"):
            try:
                return method, self._record(
                    method, value, (_to_table if method == "table" else to_toon)(value), name
                )
            except Skipped as reason:
                self._warn_skipped(name, method, reason)
        return method, value

    def _implied_queries(self, name: str, section: Template) -> list[Asked]:
        """The other short values (the user's question is one) with the section's words, then the system's."""
        file, inputs = self._prompt.file, self._prompt.inputs
        others = [
            self._values.get(other.name, "")
            for other in placeholders(file.template + file.system)
            if other.name != name and not method_for(other, inputs.get(other.name))[0]
        ]
        own_words, system_words = (
            " ".join(part for part in template if isinstance(part, str))
            for template in (section, file.system)
        )
        questions = [value for value in others if value.strip() and len(value) <= _LONGEST_QUESTION]
        asked = "\n".join(questions)
        return [
            Asked(f"{asked}\n{own_words}".strip(), questions or [own_words]),
            Asked(system_words, questions or [system_words]),
        ]

    def _heuristic(
        self, text: str, options: Settings, name: str | None, implied: list[Asked], keep: Sequence[Span] = ()
    ) -> tuple[str, str]:
        method = "toon" if options.get("json_to_toon") else "heuristic"
        try:
            if method == "toon":
                output = to_toon(text)
                before, after = Tokenizer().count_each([text, output])
                if after > before:
                    raise Skipped(f"TOON would take {after} tokens, against {before}")
            else:
                output = keep_sentences(
                    text, options, self._stated_query(options) or implied, keep, self._ranking
                )
        except Skipped as reason:
            self._warn_skipped(name, method, reason)
            return method, text
        return method, self._record(method, text, output, name)

    def _stated_query(self, options: Settings) -> list[Asked]:
        query, variable = options.get("query", "").strip(), options.get("query_variable")
        if not query and variable:
            query = self._values.get(variable, "").strip()
            declared = self._prompt.inputs.get(variable)
            if not query and not (declared and declared.optional):
                cause = f'query_variable "{variable}" has no value, so the prompt\'s own words are the query.'
                self._warnings.append(Notice("missing-variable", cause))
        return [Asked(query, [query])] if query else []

    def _warn_skipped(self, name: str | None, method: str, reason: Skipped) -> None:
        # PromptOpsKit has this one code for several causes, and for a failed allow_regex.
        cause = f"{_SKIPPED[method]} was skipped, since {reason}"
        self._warnings.append(Notice("POK031", f"{_subject(name)} is left unchanged: {cause}."))

    def _record(
        self, method: str, text: str, output: str, name: str | None, notices: Sequence[Notice] = ()
    ) -> str:
        self._warnings += (Notice(notice.code, f"{_subject(name)}: {notice.message}") for notice in notices)
        if output != text:
            before, after = Tokenizer().count_each([text, output])
            scope = "placeholder" if name else "prompt_template"
            self.steps.append(
                PromptStep(
                    method=method,
                    model=_LOCAL_MODELS[method],
                    scope=scope,
                    variable=name,
                    input_tokens=before,
                    output_tokens=after,
                )
            )
        return output


def _to_table(value: str) -> str:
    try:
        return compress(value).text
    except InputError as error:
        raise Skipped(f"it is too large ({str(error).rstrip('.')})") from None


def _subject(name: str | None) -> str:
    return f'Variable "{name}"' if name else "The template"
