from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real input files beside the repository. They are other people's, so they are not part of it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder
