"""Model-written output of each kind. The `SAMPLES` of every module here go through the promises' tests."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from support.samples.basic import *  # noqa: F403

SAMPLES = {
    name: sample
    for module in iter_modules([str(Path(__file__).parent)])
    for name, sample in import_module(f"{__name__}.{module.name}").SAMPLES.items()
}
