"""`btcheck gate` from end to end: settings, files, replays and outputs."""

import json
import shlex
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest

import btcheck
from btcheck.gate.settings import load_settings
from tests.gate import solvers

NAMES = ["<script>", "=1+1", "[red]", "$x^$", "a'; drop"]


@pytest.fixture(autouse=True)
def shrink_to_the_end(monkeypatch):
    monkeypatch.setattr("btcheck.gate.runner._SHRINK_SECONDS", 1e6)


def replay(cli, command):
    return json.loads(cli(*shlex.split(command)[1:], "--json").out)["results"]


def test_a_bare_function_passes_with_no_settings(cli, project, solver):
    done = cli("gate", solver("bare"))
    assert (done.status, done.err) == (0, "") and done.out.endswith("PASSED\n")
    assert "declare fractional" in done.out and "declare huge" in done.out


def test_a_failure_replays_and_so_does_its_shrunken_example(cli, project, solver):
    options = ("--case", "ladder-30", "--check", "utilities", "--tolerance", 1e-5, "--fractional")
    done = cli("gate", solver("clipped"), *options, "--json")
    (found,) = json.loads(done.out)["results"]
    assert done.status == 1 and replay(cli, found["replay"])[0]["error"] == found["error"]
    project("example.csv", found["example"])
    (again,) = replay(cli, found["replay_example"])
    assert (again["verdict"], again["allowed"]) == ("silently wrong", 1e-5)
    assert again["n_items"] == 29  # the shortest ladder that reaches past 30


@pytest.mark.parametrize(
    ("name", "case", "check", "most_rows"),
    [
        ("wrong_sign", "sparse-200", "utilities", 4),
        ("drops_ties", "ties", "utilities", 1),
        ("never_refuses", "undefeated", "no-mle", 1),
        ("overwrites_rows", "league-20", "row-splitting", 3),
    ],
)
def test_examples_are_small_and_fail_from_their_file(result, project, name, case, check, most_rows):
    found = result(getattr(solvers, name), case, check, shrink=True)
    file = Path(project("e.csv", found.example))
    assert len(btcheck.read(file).pairs.first) <= most_rows
    assert result(getattr(solvers, name), "e.csv", check, files=(file,)).verdict == found.verdict


def test_adopting_a_baseline_from_the_table(cli, project, solver):
    table = f"""[tool.btcheck]
target = '{solver("never_refuses")}'
cases = ["pair", "winless"]
baseline = "known.json"
"""
    project("pyproject.toml", table)
    assert cli("gate", "--update-baseline").status == 0
    known = cli("gate")
    assert known.status == 0 and "silently wrong (known)" in known.out
    assert cli("gate", "--case", "undefeated").status == 1
    mended = cli("gate", solver("bare"), "--baseline", "known.json")
    assert mended.status == 0 and "stale baseline entry: no-mle on winless" in mended.out


def test_every_output_keeps_names_as_text(cli, project, solver):
    lines = [f'"{a}","{b}",3,1' for a, b in pairwise(NAMES)]
    file = project("<b>a'; drop.csv", "\n".join(["a,b,wins_a,wins_b", *lines]))
    outputs = ("--junit", "j.xml", "--markdown", "m.md")
    done = cli("gate", solver("base_ten"), "--suite", "files", "--file", file, *outputs)
    assert done.status == 1 and "'<script>'" in done.out
    suite = ElementTree.parse("j.xml").getroot()[0]
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["6", "1", "2"]
    failure = suite.find("testcase/failure").text
    assert failure in done.out
    command = failure.split("replay: ")[1].splitlines()[0]
    assert replay(cli, command)[0]["case"] == file
    prose = [line for line in Path("m.md").read_text().splitlines() if not line.startswith("    ")]
    assert "\\<b\\>" in "".join(prose) and "<b>" not in "".join(prose)


def test_a_run_that_checked_nothing_exits_2_and_records_nothing(cli, project, solver):
    done = cli(
        "gate", solver("bare"), "--case", "ties", "--baseline", "b.json", "--update-baseline"
    )
    assert done.status == 2 and "NOTHING CHECKED" in done.out and not Path("b.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name one target"),
        (["btcheck", "--command", "true"], "name one target"),
        (["--command", " "], "name one target"),
        (["--command", "'open"], "cannot read the command"),
        (["--command", "no-such-program"], "cannot run 'no-such-program'"),
        (["solver.py"], "solver.py:fit"),
        (["absent.py:fit"], "there is no file absent.py"),
        (["choi"], "did you mean 'choix'"),
        (["btcheck", "--suite", "soft"], "no suite 'soft'"),
        (["btcheck", "--scale", "glicko"], "use one of log, strength, elo"),
        (["btcheck", "--tolerance", "nan"], "tolerance is nan"),
        (["btcheck", "--ridge", "-1"], "ridge is -1"),
        (["btcheck", "--timeout", "0"], "timeout is 0"),
        (["btcheck", "--update-baseline"], "add --baseline"),
        (["--command", "true", "--case", "leage-6"], "did you mean 'league-6'"),
        (["--command", "true", "--check", "speed"], "no check 'speed'"),
        (["--command", "true", "--file", "absent.csv"], "absent.csv"),
        (["--command", "true", "--file", "a/x.csv", "--file", "b/x.csv"], "two cases are called"),
        (["--command", "true", "--check", "resistances"], "nothing was checked"),
        (["--command", "true", "--case", "pair", "--junit", "absent/j.xml"], "cannot write"),
        (["--scorecard", "absent/s.md"], "there is no folder"),
    ],
)
def test_bad_arguments_exit_2_with_a_remedy(cli, project, arguments, message):
    done = cli("gate", *arguments)
    assert done.status == 2 and message in done.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tolerence = 1", "did you mean 'tolerance'"),
        ("tolerance = '1e-4'", "give a number"),
        ("huge = 'yes'", "true or false"),
        ("files = [3]", "text in quotes"),
        ("target = ", "pyproject.toml"),
    ],
)
def test_a_bad_table_exits_2(cli, project, line, message):
    project("pyproject.toml", f"[tool.btcheck]\n{line}")
    done = cli("gate", "btcheck")
    assert done.status == 2 and message in done.err


def test_the_table_applies_from_a_subfolder_and_only_to_its_own_target(project, monkeypatch):
    table = """[tool.btcheck]
target = "m:fit"
scale = "elo"
ridge = 1
max-items = 9
tolerance = 0.5
baseline = "b.json"
files = "games.csv"
"""
    project("pyproject.toml", table)
    project("sub/m.py", "")
    monkeypatch.chdir("sub")
    assert load_settings().folder == Path.cwd().parent
    own = load_settings(target="m.py:fit", max_items=5, files=["more.csv"])
    declared = own.declaration({"ridge": 2, "max_items": 7})
    assert (declared.scale, declared.ridge, declared.max_items) == ("elo", 2, 5)
    assert own.baseline == Path("../b.json")
    assert own.files == (Path("../games.csv"), Path("more.csv"))
    for named in ({"target": "choix"}, {"target": "m.py:other"}, {"command": "m:fit"}):
        other = load_settings(**named)
        assert (other.baseline, other.declaration({}).scale, other.tolerance) == (None, "log", 0.5)
