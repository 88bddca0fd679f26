"""What the examples in docstrings may assume: `nk`, `np`, and an empty working folder."""

import numpy as np
import pytest

import navkit as nk


@pytest.fixture(autouse=True)
def _doctest_setting(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace.update(nk=nk, np=np)
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
