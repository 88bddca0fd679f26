"""Runs cases in a forked child under caps, so that a crash or a hang is pinned on its case. Needs Linux."""

import faulthandler
import io
import multiprocessing
import os
import resource
import signal
import sys
import traceback
import warnings
from pathlib import Path
from typing import NamedTuple

from fuzz.cases import Case
from navkit.errors import NavkitError

_WAIT_PER_SECOND = 20  # of CPU time: only a deadlock should end by the clock


class Caps(NamedTuple):
    seconds: float
    nbytes: int


class Outcome(NamedTuple):
    case: Case
    kind: str  # "read", "refused", or what failures of one cause share
    detail: str = ""

    @property
    def is_failure(self):
        return self.kind not in ("read", "refused")

    @property
    def summary(self):
        return self.detail.strip().rpartition("\n")[2][:120]


def outcomes(cases, folder, caps):
    found = []
    while len(found) < len(cases):
        found += _until_death(cases[len(found) :], folder, caps)
    return found


def cap_memory(nbytes):
    """Lets this process map so much more than it has now."""
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + nbytes, resource.getrlimit(resource.RLIMIT_AS)[1]))


def _until_death(cases, folder, caps):
    context, found = multiprocessing.get_context("fork"), []
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(cases, folder, caps, sender), daemon=True)
    child.start()
    sender.close()
    with receiver:
        try:
            while True:
                found.append(receiver.recv())
        except EOFError:
            child.join()
    if len(found) < len(cases):
        is_late = -child.exitcode in (signal.SIGPROF, signal.SIGALRM)
        found.append(Outcome(cases[len(found)], "hang" if is_late else f"crash with exit code {child.exitcode}"))
    return found


def _work(cases, folder, caps, sender):
    warnings.simplefilter("ignore")
    warnings.simplefilter("error", RuntimeWarning)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.environ["RUST_BACKTRACE"] = "0"
    cap_memory(caps.nbytes)
    if len(cases) == 1:  # a replay shows where it stood
        faulthandler.enable(2)
        faulthandler.register(signal.SIGPROF, 2, chain=True)
    else:
        sys.stderr = io.StringIO()  # rasterio prints each of GDAL's messages that it cannot decode
    for case in cases:
        # These signals kill, so they also end a kernel that never comes back to Python.
        signal.setitimer(signal.ITIMER_PROF, caps.seconds)
        signal.setitimer(signal.ITIMER_REAL, caps.seconds * _WAIT_PER_SECOND)
        sender.send(_outcome(case, folder))


def _outcome(case, folder):
    try:
        case.run(folder)
    except NavkitError as error:
        return Outcome(case, "refused", str(error))
    except BaseException as error:  # noqa: BLE001 - a panic in Rust is no Exception
        frames = traceback.extract_tb(error.__traceback__)
        last = next((frame for frame in reversed(frames) if Path(frame.filename).match("navkit/*/*")), frames[-1])
        kind = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
        return Outcome(case, kind, traceback.format_exc(-12))
    return Outcome(case, "read")
