"""What happens at the edge: of a limit, of the memory, and of the user's patience."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import reader_samples

import navkit as nk
from navkit._utils import text
from navkit.volume.building import limits

TESTS = Path(__file__).parents[1]


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
@pytest.mark.parametrize("trial", ["memory", "interrupts"])
def test_calls_stop_and_leave_their_objects_usable(trial):
    command = [sys.executable, "-m", "support.limit_trials", trial]
    run = subprocess.run(command, cwd=TESTS, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr


def test_kernels_allocate_only_where_cython_catches_the_failure():
    """It guards neither `assign(count, value)` nor the copy of a vector, so running out of memory there aborts."""
    unguarded = re.compile(
        r".*(?:\.assign\((?![^,]*begin\(\))|cdef (?:vector\[\w+\]|Heap|FloorPath|Way) \w+ = (?!vector)).*"
    )
    kernels = [file for kind in ("pyx", "pxi", "pxd") for file in (TESTS.parent / "navkit/_core").rglob(f"*.{kind}")]
    assert {file.suffix for file in kernels} == {".pyx", ".pxi", ".pxd"}
    assert [(file.name, line) for file in kernels for line in unguarded.findall(file.read_text(encoding="utf-8"))] == []


def test_too_many_triangles_are_refused_before_they_are_copied():
    with pytest.raises(nk.InputError, match="2,147,483,648 triangles"):
        nk.Mesh(np.eye(3), np.broadcast_to([0, 1, 2], (2**31, 3)))


def test_rows_are_counted_over_all_sources(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    for source, things in (nk.Mesh(np.eye(3), [[0, 1, 2]]), "triangles"), (nk.Box((0, 0, 0), (1, 1, 1)), "boxes"):
        nk.build([source] * 2)
        with pytest.raises(nk.InputError, match=f"3 {things}"):
            nk.build([source] * 3)


@pytest.mark.parametrize("name", reader_samples.TEXT_WRITERS)
def test_text_may_be_cut_into_blocks_anywhere(tmp_path, monkeypatch, name):
    file = reader_samples.save(tmp_path / name, reader_samples.TEXT_WRITERS[name]())
    whole = reader_samples.triangles(nk.read(file))
    monkeypatch.setattr(text, "_BLOCK_CHARACTERS", 3)
    assert reader_samples.triangles(nk.read(file)) == whole
