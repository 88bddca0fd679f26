"""The `navkit` command. It exits with 0 for a route or a clear mission, 1 if not, and 2 for bad input."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence

import navkit as nk
from navkit.cli import check, demo, plan, volumes
from navkit.cli.options import Parser, plain_warnings, with_negatives_attached

BAD_INPUT = 2
INTERRUPTED = 130


@plain_warnings()
def main(argv: Sequence[str] | None = None) -> int:
    words = with_negatives_attached(sys.argv[1:] if argv is None else argv)
    parser = Parser(prog="navkit", description="Fast, provably clear 3D routes. Lengths are metres, and Z is up.")
    parser.add_argument("--version", action="version", version=f"navkit {nk.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    plan.add_command(commands)
    check.add_command(commands)
    volumes.add_commands(commands)
    demo.add_command(commands)
    try:
        options = parser.parse_args(words)
        status: int = options.run(options)
        sys.stdout.flush()
    except nk.NavkitError as error:
        return _refuse(str(error), as_json="--json" in words)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        return _refuse(f"the result cannot be printed: {error.strerror}", as_json=False)
    except MemoryError:
        return _refuse("out of memory: use a larger --voxel-size or smaller --bounds", as_json="--json" in words)
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def _refuse(message: str, *, as_json: bool) -> int:
    print(f"navkit: error: {message}", file=sys.stderr)
    if as_json:
        print(json.dumps({"status": "ERROR", "ok": False, "message": message}))
    return BAD_INPUT
