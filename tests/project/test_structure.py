"""The rules of the source tree that no linter checks."""

import ast
import inspect
from collections import defaultdict
from pathlib import Path

import pytest

import navkit as nk
from navkit.vehicles import VEHICLES

PACKAGE = Path(nk.__file__).parent
NAMED_TUPLE_METHODS = {"_replace", "_asdict", "_fields", "_make", "_field_defaults"}
OF_LIBRARIES = {"_ipython_display_", "_err"}  # IPython's protocol, and where rasterio keeps the base of GDAL's errors


def public_objects():
    things = [getattr(module, name) for module in (nk, nk.curves, nk.scenes) for name in module.__all__]
    return [thing for thing in things if inspect.isclass(thing) or inspect.isroutine(thing)]


@pytest.mark.parametrize("thing", public_objects(), ids=lambda thing: thing.__name__)
def test_every_public_function_and_class_has_an_example(thing):
    assert ">>> " in thing.__doc__


def test_no_package_reaches_into_the_private_attributes_of_another():
    defined, used = defaultdict(set), []
    for path in PACKAGE.rglob("*.py"):
        package = path.relative_to(PACKAGE).parts[0]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.FunctionDef):
                defined[package].add(node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                defined[package].add(node.id)
            elif isinstance(node, ast.Attribute) and node.attr.startswith("_") and not node.attr.startswith("__"):
                if isinstance(node.value, ast.Name) and node.value.id in ("self", "cls"):
                    defined[package].add(node.attr)
                elif node.attr not in NAMED_TUPLE_METHODS | OF_LIBRARIES:
                    used.append((package, node.attr, f"{path.relative_to(PACKAGE)}:{node.lineno}"))
    assert used
    assert [f"{place} {name}" for package, name, place in used if name not in defined[package]] == []


def test_no_folder_has_over_24_modules():
    modules = defaultdict(set)
    for path in PACKAGE.rglob("*"):
        if path.suffix in (".py", ".pyi", ".pyx", ".pxd", ".pxi"):
            modules[path.parent].add(path.stem)
    assert max(map(len, modules.values())) <= 24


def test_planning_names_no_vehicle_class():
    names = set()
    for path in (PACKAGE / "planning").rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        names |= {getattr(node, field, None) for node in nodes for field in ("id", "attr", "name")}
    assert "Vehicle" in names
    assert not names & {kind.__name__ for kind in VEHICLES}
