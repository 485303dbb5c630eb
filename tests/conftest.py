from pathlib import Path
from types import SimpleNamespace

import pytest

from btcheck.cli.main import main


@pytest.fixture
def cli(capfd):
    """Runs `btcheck ARGUMENTS...` in this process; gives its status, out and err."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=stop.value.code or 0, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def public_data():
    """The folder of tennis and LLMFAO results, whose licences keep them out of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder
