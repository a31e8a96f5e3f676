"""`context.inputs`: each variable's size limit, validators and compression."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tersely._errors import ConfigError, InputError
from tersely._report import Notice
from tersely.prompts._file import PromptFile
from tersely.prompts._problems import Findings, Place, RefusedError
from tersely.prompts._regex import compile_regex
from tersely.prompts._schema import Settings

_SECRET_WORD = compile_regex(r"/secret|password|api[-_]?key/i")
_SECRET_SHAPE = compile_regex(
    r"PRIVATE KEY-----|\b(?:sk-[\w-]{20}|AKIA[0-9A-Z]{16}|gh[opsur]_\w{30}|github_pat_\w{20}|AIza[\w-]{35})"
)


@dataclass(frozen=True)
class Overflow:
    """What `on_context_overflow` is given. Sizes are UTF-8 bytes."""

    prompt_id: str
    variable: str
    value: str
    max_size: int
    actual_size: int


@dataclass(frozen=True)
class Validator:
    option: str
    code: str
    failure: str
    passes: Callable[[str], bool]
    return_message: str | None
    place: Place
    linear: bool = True


@dataclass(frozen=True)
class Input:
    name: str
    place: Place
    optional: bool
    warns: bool
    max_size: int | None
    trim: bool | str
    compression: Settings  # the blocks "heuristic" and "code", each with "enabled"
    validators: tuple[Validator, ...]


def read_inputs(file: PromptFile, findings: Findings) -> dict[str, Input]:
    inputs: dict[str, Input] = {}
    for index, written in enumerate(file.settings.get("context", {}).get("inputs", [])):
        path = ("context", "inputs", index)
        options: Settings = {"name": written} if isinstance(written, str) else written
        name = options["name"]
        if name in inputs:
            findings.errors.append(file.place(path).problem("POK001", f'Input "{name}" is declared twice.'))
        validators = []
        for option in ("allow_regex", "deny_regex", "non_empty", "reject_secrets"):
            if options.get(option, False) is False:
                continue
            place = file.place((*path, option))
            try:
                validators.append(_validator(option, options[option], place))
            except ValueError as error:
                cause = f'The {option} of "{name}", {options[option]!r}, is invalid: {error}.'
                findings.errors.append(place.problem("POK013", cause))
        compression = options.get("compression", {})
        blocks = {compression: {}} if isinstance(compression, str) else compression
        inputs[name] = Input(
            name=name,
            place=file.place(path),
            optional=options.get("optional", False),
            warns=options.get("warnings", True),
            max_size=options.get("max_size"),
            trim=options.get("trim", False),
            compression={
                key: {"enabled": True} | blocks[key] for key in ("heuristic", "code") if key in blocks
            },
            validators=tuple(validators),
        )
    return inputs


def _validator(option: str, written: Settings | str | bool, place: Place) -> Validator:
    reply = written.get("return_message") if isinstance(written, dict) else None
    if option == "non_empty":
        return Validator(option, "POK033", "is empty", lambda text: bool(text.strip()), reply, place)
    if option == "reject_secrets":
        return Validator(option, "POK034", "looks like a secret", _has_no_secret, reply, place)
    assert not isinstance(written, bool)
    regex = compile_regex(written)
    if option == "allow_regex":
        return Validator(option, "POK031", "does not match", regex.matches, reply, place, regex.linear)
    return Validator(option, "POK032", "matches", lambda t: not regex.matches(t), reply, place, regex.linear)


def _has_no_secret(text: str) -> bool:
    return not (_SECRET_WORD.matches(text) or _SECRET_SHAPE.matches(text))


def as_text(variables: Mapping[str, object]) -> dict[str, str]:
    """Text stays as it is, None counts as missing, and other values are written as JSON."""
    texts = {}
    for name, value in variables.items():
        if value is not None:
            try:
                texts[name] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            except (TypeError, ValueError, RecursionError) as error:
                raise InputError(f'Variable "{name}" must be text or JSON data: {error}.') from None
    return texts


def admit(
    prompt_id: str,
    inputs: Mapping[str, Input],
    values: dict[str, str],
    on_overflow: Callable[[Overflow], str] | None,
    warnings: list[Notice],
) -> str | None:
    """Fit `values` to their limits, in place, and validate them. Return a validator's `return_message`."""
    for name, declared in inputs.items():
        if name not in values:
            continue
        if declared.max_size and (size := len(_utf8(values[name]))) > declared.max_size:
            if on_overflow:
                values[name] = on_overflow(Overflow(prompt_id, name, values[name], declared.max_size, size))
                if not isinstance(values[name], str):
                    raise ConfigError("on_context_overflow must return text.")
            values[name] = _fit(values[name], declared, declared.max_size, warnings)
        for validator in declared.validators:
            if not validator.passes(values[name]):
                # The value is never quoted: it may be the secret.
                cause = f'Variable "{name}" fails {validator.option}: it {validator.failure}.'
                problem = validator.place.problem(validator.code, cause)
                if not validator.return_message:
                    raise RefusedError(problem)
                warnings.append(problem)
                return validator.return_message
    return None


def _fit(value: str, declared: Input, max_size: int, warnings: list[Notice]) -> str:
    data = _utf8(value)
    if len(data) <= max_size:
        return value
    cause = f'Variable "{declared.name}" has {len(data):,} bytes, over its max_size of {max_size:,}'
    if declared.warns:
        code, outcome = ("trimmed", ", and was trimmed.") if declared.trim else ("POK030", ".")
        warnings.append(declared.place.problem(code, cause + outcome))
    if not declared.trim:
        return value
    kept = data[-max_size:] if declared.trim == "start" else data[:max_size]
    return kept.decode(errors="ignore")  # drops the character that the limit falls inside


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
