import pytest

from btcheck.readers import tables


@pytest.fixture(params=["row by row", "duckdb"])
def engine(request, monkeypatch):
    """Runs a test a second time as if every file were large."""
    if request.param == "duckdb":
        monkeypatch.setattr(tables, "LARGE_FILE", 0)


@pytest.fixture
def write(tmp_path):
    def written(content, name="games.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written
