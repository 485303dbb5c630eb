"""duckdb reads the one file that was named, and nothing else."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import duckdb
import pytest

from btcheck import InputError, read
from btcheck.readers import tables
from btcheck.readers.database import connect
from tests.readers.records import ARENA, SEASON, record


@pytest.fixture
def server():
    """A loopback server that only notes what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.address = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def test_a_url_is_not_opened(server):
    with pytest.raises(InputError, match="download it first"):
        read(f"{server.address}/games.csv")
    assert server.asked == []


def test_the_connection_installs_nothing_and_reads_no_other_file(server, write):
    other = write(ARENA, "other.csv")
    with connect(write(ARENA)) as database:
        for setting in ("autoinstall_known_extensions", "autoload_known_extensions"):
            assert database.sql(f"SELECT current_setting('{setting}')").fetchall() == [(False,)]
        for statement in (
            f"INSTALL httpfs FROM '{server.address}'",
            f"FROM read_csv('{server.address}/games.csv')",
            f"FROM read_csv('{other}')",
        ):
            with pytest.raises(duckdb.PermissionException):
                database.execute(statement)
        with pytest.raises(duckdb.Error, match="locked"):
            database.execute("SET autoload_known_extensions = true")
    assert server.asked == []


@pytest.mark.parametrize("name", ["g*", "game?", "game[s]", "a'; drop", 'g"s', "winner=x/games"])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_name_is_taken_literally(name, kind, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "LARGE_FILE", 0)
    monkeypatch.setattr("btcheck.readers.tables.Counter", None)  # so duckdb must do the reading
    folder = tmp_path / "[1]"
    (folder / "winner=x").mkdir(parents=True)
    for file, text in {name: ARENA, "games": ARENA + "x,y,tie\n"}.items():
        path = tmp_path / "draft"
        path.write_text(text, encoding="utf-8")
        if kind == "parquet":
            duckdb.read_csv(str(path), all_varchar=True).write_parquet(str(path := tmp_path / "pq"))
        path.rename(folder / file)
    assert record(read(folder / name)) == SEASON


def test_labels_that_differ_in_every_eighth_byte_stay_apart(write, monkeypatch):
    monkeypatch.setattr(tables, "LARGE_FILE", 0)
    monkeypatch.setattr("btcheck.readers.tables.Counter", None)
    rows = (f"vendor1{x}-model-{y}8b-instruct,base\n" for x in range(10) for y in range(10))
    assert read(write("winner,loser\n" + "".join(rows))).n_items == 101


def test_a_clash_of_hashes_merges_nothing(write, monkeypatch):
    monkeypatch.setattr(tables, "LARGE_FILE", 0)
    clashing = "CREATE MACRO digest(x) AS hash(strlen(x))"
    monkeypatch.setattr("btcheck.readers.database._DIGEST", clashing)
    assert record(read(write(ARENA))) == SEASON


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_column_names_stay_text(kind, write, tmp_path, engine):
    path = write('{"a\'; drop": "<script>", "b\\"/~": "=1+1"}\n' * 2)
    if kind == "parquet":
        duckdb.read_json(str(path)).write_parquet(str(path := tmp_path / "pq"))
    data = read(path, winner="a'; drop", loser='b"/~')
    assert record(data) == {("<script>", "=1+1"): (2, 0, 0)}
