"""What happens at the edge: of a limit, of the memory, and of the user's patience."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import reader_samples

import navkit as nk
from navkit._utils import text as _text
from navkit.readers import json_values, xml_tree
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
        r".*(?:\.assign\((?![^,]*begin\(\))|cdef (?:vector\[\w+\]|Heap|Trail|Way) \w+ = (?!vector)).*"
    )
    kernels = (TESTS.parent / "navkit" / "_core").rglob("*.p[xy][dxi]")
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
    for module, size in (_text, "_CHARACTERS_AT_ONCE"), (_text, "_ITEMS_AT_ONCE"), (xml_tree, "_PIECE"):
        monkeypatch.setattr(module, size, 3)
    assert reader_samples.triangles(nk.read(file)) == whole


def test_long_json_is_parsed_alike_and_calls_python_for_each_number(monkeypatch):
    """Only then is Ctrl-C heard."""
    text, calls = "[[1, -20, 3000], [0.5, -1e-3, 1e999]]", []
    monkeypatch.setattr(json_values, "_CHARACTERS_AT_ONCE", 3)
    sys.setprofile(lambda frame, event, _: calls.append(event))
    try:
        parsed = json_values.parse(text)
        few = calls.count("call")
        json_values.parse(f"[{text}, {text}]")
    finally:
        sys.setprofile(None)
    assert repr(parsed) == repr(json.loads(text))
    assert calls.count("call") == 2 * few + 6
