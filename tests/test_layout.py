"""A module or folder whose name starts with an underscore is private to the package that holds it.

`lint-imports` checks the other two rules: imports point down the layers, and never in a circle.
"""

import ast
from importlib import import_module
from pathlib import Path

import pytest

import tersely

ROOT = Path(tersely.__file__).parent


def is_visible(imported, importer):
    parts = imported.split(".")
    owners = [".".join(parts[:at]) for at, part in enumerate(parts) if part.startswith("_")]
    return all(f"{importer}.".startswith(f"{owner}.") for owner in owners)


def imports():
    """Each module of ours with each name that it imports from us, also inside functions."""
    for path in ROOT.rglob("*.py"):
        importer = ".".join(path.relative_to(ROOT.parent).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{importer} has a relative import"
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = (start + alias.name for alias in node.names)
                yield from ((importer, name) for name in names if name.startswith("tersely."))


@pytest.mark.parametrize(
    ("imported", "importer", "allowed"),
    [
        ("tersely._errors.ConfigError", "tersely.cli._io", True),
        ("tersely.content._cutting.units.Unit", "tersely.content._compress", True),
        ("tersely.content._cutting.units._Unit", "tersely.content._compress", False),
        ("tersely.content._cutting.units.Unit", "tersely.prompts._heuristic", False),
    ],
)
def test_the_rule(imported, importer, allowed):
    assert is_visible(imported, importer) == allowed


def test_no_private_module_is_imported_from_outside():
    assert [(importer, name) for importer, name in imports() if not is_visible(name, importer)] == []


def test_a_package_is_asked_only_for_what_it_exports():
    for importer, name in imports():
        package, _, member = name.rpartition(".")
        folder = ROOT.parent.joinpath(*package.split("."))
        if folder.is_dir() and not member.startswith("_") and not (folder / f"{member}.py").exists():
            assert member in import_module(package).__all__, f"{importer} imports {name}"
