import gzip
import io
import json
import subprocess
import sys
import unicodedata
from fractions import Fraction

import pytest

from btcheck import InputError, read
from btcheck.readers import tables
from tests.readers.records import ARENA, HEADER, ROWS, SEASON, record

RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
COLUMNS = {name: [row[name] for row in RECORDS] for name in HEADER}
LINES = "".join(json.dumps(row) + "\n" for row in RECORDS)
QUOTED = "".join('"' + '","'.join(row) + '"\n' for row in [HEADER, *ROWS])

SPELLINGS = {
    "plain": ARENA,
    "tabs": ARENA.replace(",", "\t"),
    "semicolons": "sep=;\n" + ARENA.replace(",", ";"),
    "byte-order mark": "\ufeff" + ARENA.replace("\n", "\r\n"),
    "mixed line ends": ARENA.replace("\n", "\r\n", 2),
    "title": 'Season 3\n"by A, B\nand C",,\n\n' + ARENA,
    "plain title": "Season 3\n\n" + ARENA,
    "blank rows": ARENA.replace("\n", "\n\n,,\n  \n"),
    "spaces": ARENA.replace(",", " ,\xa0 ").replace("\n", " \n"),
    "quotes": QUOTED,
    "spaces and quotes": QUOTED.replace(",", ",  ").replace("\n", "  \n"),
    "trailing separator": ARENA.replace("\n", ",\n"),
    "case": ARENA.replace("model_", "MODEL ").replace("winner", "Winner").replace("tie", "TIE"),
    "decomposed": unicodedata.normalize("NFD", ARENA),
    "joined files": ARENA.replace("Åsa,007", ",".join(HEADER) + "\nÅsa,007"),
    "gzip": gzip.compress(ARENA.encode()),
    "json lines": "\ufeff" + LINES + "\n",
    "json lines, gzip": gzip.compress(LINES.encode()),
    "json array": json.dumps(RECORDS, indent=1),
    "json wrapped": json.dumps({"version": 1, "battles": RECORDS}),
    "json columns": json.dumps(COLUMNS),
    "json rows": json.dumps([HEADER, *ROWS]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_games(spelling, write, engine):
    assert record(read(write(SPELLINGS[spelling], "games"))) == SEASON


@pytest.mark.parametrize("spelling", ["plain", "quotes", "plain title", "gzip", "json array"])
def test_duckdb_counts_a_large_tidy_file(spelling, write, monkeypatch):
    monkeypatch.setattr(tables, "LARGE_FILE", 0)
    monkeypatch.setattr("btcheck.readers.tables.Counter", None)  # what counts row by row
    assert record(read(write(SPELLINGS[spelling]))) == SEASON


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_and_parquet(library, tmp_path):
    frame = pytest.importorskip(library).DataFrame(COLUMNS)
    assert record(read(frame)) == SEASON
    pytest.importorskip("pyarrow")
    (frame.to_parquet if library == "pandas" else frame.write_parquet)(tmp_path / "games")
    assert record(read(tmp_path / "games")) == SEASON
    with pytest.raises(InputError, match="row 5: column 'winner' holds 'tie'"):
        read(tmp_path / "games", weight="winner", keep="winner=tie")


def test_frames_with_numbers_gaps_and_an_index():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(
        {"winner": [1.0, 2.0, None], "loser": pandas.array([2, 1, 1], "Int64")}
    )
    with pytest.raises(InputError, match="row 2: column 'winner' is empty"):
        read(frame)
    assert record(read(frame, drop={"winner": None})) == {("1", "2"): (1, 1, 0)}
    assert record(read(pandas.DataFrame([[0, 3], [1, 0]], ["x", "y"], ["x", "y"]))) == {
        ("x", "y"): (3, 1, 0)
    }


def test_a_pandas_frame_with_categories_and_a_repeating_index():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(COLUMNS, index=[0, 0, 1, 1, 1]).astype("category")
    assert record(read(frame)) == SEASON
    assert record(read(frame.set_index("model_a"))) == SEASON
    with pytest.raises(InputError, match="no games"):
        read(frame[:0])


def test_workbooks(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Notes"])
    for title, rows in {"old": [["winner", "loser"], [1, 2]], "new": [HEADER, *ROWS]}.items():
        sheet = book.create_sheet(title)
        for row in [["Results"], [], *rows]:
            sheet.append([None, *row])
    book.save(path := tmp_path / "games.xlsx")
    assert record(read(path, sheet="New")) == SEASON
    assert record(read(path, sheet="old")) == {("1", "2"): (1, 0, 0)}
    with pytest.raises(InputError, match=r"'old' and .*'new'; choose with --sheet"):
        read(path)
    with pytest.raises(InputError, match="no sheet 'older'"):
        read(path, sheet="older")


def test_files_of_different_layouts_add_up(write):
    counts = write("a,b,wins_a,wins_b\nNA,007,0.1,0\n", "more.csv")
    data = read([write(ARENA), counts, io.StringIO("winner,loser\n007,NA\n")])
    assert record(data) == SEASON | {("007", "NA"): (2, Fraction("2.1"), 0)}


def test_a_file_given_twice_is_refused(write):
    with pytest.raises(InputError, match="given twice"):
        read([write(ARENA)] * 2)


def test_stdin_may_be_gzipped_and_a_small_file_starts_no_database():
    script = "import sys, btcheck; print(btcheck.read('-').n_games, 'duckdb' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], input=SPELLINGS["gzip"], capture_output=True, check=True
    )
    assert done.stdout.split() == [b"5.0", b"False"]


def test_json_records_longer_than_one_read(write):
    padded = [row | {"conversation": "x" * 200_000} for row in RECORDS]
    assert record(read(write(json.dumps(padded)))) == SEASON


def test_json_keeps_digits_that_float64_lacks(write, engine):
    digits = "0.1000000000000000000000001"
    path = write(f'{{"a": "x", "b": "y", "wins_a": {digits}, "wins_b": 1}}\n' * 2)
    assert record(read(path)) == {("x", "y"): (2 * Fraction(digits), 2, 0)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("winner,loser\n", "no games"),
        ("winner,loser\nx,x\n", "1 self-comparisons"),
        (ARENA + "NA,007\n", "line 7: the header has 3 cells and this 2: 'NA,007'"),
        (ARENA + "NA,007,tie,x\n", "line 7: the header has 3 cells and this 4"),
        ("id,winner,loser\n1,x,y\n2,x, jr,y\n", "line 3: the header has 3 cells and this 4"),
        (ARENA.replace("Åsa,007", '"Åsa,007'), "line 5: a double quote"),
        (ARENA.encode("latin-1"), "not UTF-8"),
        (ARENA.encode("utf-16"), "not UTF-8"),
        (SPELLINGS["gzip"][:-9], "is damaged"),
        (LINES[:-9], "line 5 is not valid JSON"),
        (json.dumps(RECORDS)[:-1], "not valid JSON"),
        (LINES + "7\n", "record 6 is not a JSON object"),
        (b"PAR1\x15 cut short", "is damaged"),
        (b"PK\x03\x04 cut short", "not a readable workbook"),
        ("winner,loser,Winner\nx,y,z\n", "2 columns called 'winner'"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) and value.isprintable() else "",
)
def test_a_faulty_file_is_refused_with_the_place(content, message, write, engine):
    with pytest.raises(InputError, match=message):
        read(write(content))


def test_what_is_no_file_is_refused(tmp_path):
    for source in (tmp_path, tmp_path / "absent.csv", 7, []):
        with pytest.raises(InputError):
            read(source)
    with pytest.raises(InputError, match="no reading option 'winners'"):
        read(tmp_path, winners="x")
