"""Programs that use the public names must keep working. After adding to them, run this file to list them anew."""

import enum
import inspect
import re
from pathlib import Path

import navkit as nk
from navkit.cli import make_parser
from navkit.cli.jobs.schema import JOB, SECTIONS

LISTED = Path(__file__).parents[1] / "data" / "public-names.txt"
# Their constructors are not public.
MADE_BY_NAVKIT = {"Check", "Flight", "FlowField", "Mission", "Route", "Samples", "Trajectory", "Volume"}
# Members that serve navkit's other packages. The manual does not name them.
INTERNAL = {"internal", "pieces", "facing", "circles", "capabilities", "limits", "planner", "in_domain", "airframe"}


def signature_of(function):
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return str(inspect.Signature([each for each in parameters if each.name != "self"]))


def attributes_of(kind):
    """Those that only an instance has, too."""
    sources = [inspect.getsource(base) for base in kind.__mro__ if base.__module__.startswith("navkit")]
    return {*dir(kind), *getattr(kind, "__dataclass_fields__", ()), *re.findall(r"\bself\.(\w+)", "".join(sources))}


def class_lines(name, kind):
    if issubclass(kind, enum.Enum):
        return [f"{name}.{member.name} = {member.value!r}" for member in kind]
    if issubclass(kind, BaseException):
        return [f"{name}({', '.join(base.__name__ for base in kind.__bases__)})"]
    members = attributes_of(kind) - set(dir(tuple)) - INTERNAL
    return [name if kind.__name__ in MADE_BY_NAVKIT else name + signature_of(kind)] + [
        f"{name}.{member}{signature_of(value) if inspect.isroutine(value := getattr(kind, member, None)) else ''}"
        for member in sorted(members)
        if not member.startswith("_")
    ]


def lines_of(name, thing):
    if inspect.ismodule(thing):
        return [line for each in sorted(thing.__all__) for line in lines_of(f"{name}.{each}", getattr(thing, each))]
    if inspect.isclass(thing):
        return class_lines(name, thing)
    return [name + signature_of(thing) if callable(thing) else f"{name} = {thing!r}"]


def command_lines():
    commands = make_parser().commands
    flags = [f"navkit {name} {' '.join(sorted(command.flags))}" for name, command in commands.items()]
    return flags + [f"[{name}] {' '.join(sorted(form.keys))}" for name, form in {"job": JOB, **SECTIONS}.items()]


def test_the_public_names_signatures_flags_and_keys_are_those_listed():
    assert lines_of("nk", nk) + command_lines() == LISTED.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    LISTED.write_text("\n".join(lines_of("nk", nk) + command_lines()) + "\n", encoding="utf-8")
