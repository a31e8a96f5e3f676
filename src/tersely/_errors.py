"""Every error that tersely raises.

TerselyError
├── ConfigError       a wrong argument or option, or a missing extra
├── InputError        input that cannot be handled at all
├── StoreError        a store that cannot be read or written
│   └── UnknownRefError
├── ModelError        a failed call to a chat model
└── PromptError       a prompt that cannot be loaded or rendered
"""


class TerselyError(Exception):
    """The base of every error that tersely raises."""


class ConfigError(TerselyError, ValueError):
    """An argument or option is wrong, or an extra is not installed."""


class InputError(TerselyError, ValueError):
    """The input cannot be handled at all."""


class StoreError(TerselyError):
    """The store cannot be read or written."""


class UnknownRefError(StoreError, LookupError):
    """The store holds nothing under this reference."""


class ModelError(TerselyError):
    """A call to a chat model failed."""


class PromptError(TerselyError):
    """A prompt cannot be loaded or rendered."""


def require_int(name: str, value: object, minimum: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < minimum:
        raise ConfigError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
