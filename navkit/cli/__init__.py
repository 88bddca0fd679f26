"""The `navkit` command. It exits with 0 for a route or a clear mission, 1 if not, 2 for bad input, 3 if unproved."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence
from functools import partial

import navkit as nk
from navkit._utils.messages import spelt_by
from navkit.cli.commands import build, check, demo, info, inspect, plan, survey, view
from navkit.cli.flags import as_flag, as_key
from navkit.cli.jobs.job import is_job
from navkit.cli.parser import Parser, with_negatives_attached
from navkit.cli.report import Report
from navkit.cli.suggestions import advice
from navkit.cli.terminal import plain_warnings

BAD_INPUT = 2
INTERRUPTED = 130
_COMMANDS = {
    "plan": plan,
    "survey": survey,
    "inspect": inspect,
    "check": check,
    "view": view,
    "build": build,
    "info": info,
    "demo": demo,
}
_EXAMPLES = """\
examples:
  navkit demo
  navkit plan plant.glb --from 0,0,5 --to 80,-40,12 -o route.csv -o route.html
  navkit plan job.toml

'navkit COMMAND --help' lists a command's flags."""


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status."""
    words = with_negatives_attached(sys.argv[1:] if argv is None else argv)
    parser = make_parser()
    flags = {flag for command in parser.commands.values() for flag in command.flags}
    spelling = as_key if any(map(is_job, words)) else partial(as_flag, flags=flags)
    try:
        options = _parse(parser, words)
        with spelt_by(spelling), plain_warnings() as warnings:
            report: Report = options.run(options)
        is_printed = _print(json.dumps(report.record | {"warnings": warnings}) if options.json else report.text)
    except (nk.NavkitError, OSError) as error:
        return _refuse(str(error), as_json="--json" in words)
    except MemoryError:
        return _refuse("out of memory: use a larger --voxel-size or smaller --bounds", as_json="--json" in words)
    except KeyboardInterrupt:
        return INTERRUPTED
    return report.exit_status if is_printed else BAD_INPUT


def _print(result: str) -> bool:
    """Prints the result, and tells whether that worked."""
    encoding = sys.stdout.encoding or "utf-8"  # a pipe on Windows has few letters, and a zone's name may have any
    try:
        print(result.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        _refuse(f"the result cannot be printed: {error.strerror}", as_json=False)
        return False
    return True


def _parse(parser: Parser, words: Sequence[str]) -> argparse.Namespace:
    if words and not words[0].startswith("-") and words[0] not in _COMMANDS:
        parser.error(f"argument COMMAND: invalid choice {words[0]!r}: {advice(words[0], _COMMANDS)}")
    options, rest = parser.parse_known_args(words)
    options.parser.take_rest(options, rest)
    return options


def make_parser() -> Parser:
    """Returns the parser of the whole command line."""
    description = "Fast, provably clear 3D routes. Lengths are metres unless they have a unit, as in 400ft. Z is up."
    parser = Parser(prog="navkit", description=description, epilog=_EXAMPLES)
    parser.add_argument("--version", action="version", version=f"navkit {nk.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        usage = None if module in (info, demo) else "%(prog)s FILE [FILE ...] [flags]"
        epilog = f"examples:\n{module.EXAMPLES}"
        command = commands.add_parser(name, help=module.SUMMARY, description=module.SUMMARY, usage=usage, epilog=epilog)
        command.set_defaults(run=module.run, parser=command, settings=[])
        command.add_argument("--json", action="store_true", help="print the result as one JSON object")
        module.add_flags(command)
        parser.commands[name] = command
    return parser


def _refuse(message: str, *, as_json: bool) -> int:
    print(f"navkit: error: {message}", file=sys.stderr)
    if as_json:
        _print(json.dumps({"status": "ERROR", "ok": False, "message": message}))
    return BAD_INPUT
