"""Runs the examples of the README and the manual, page by page, in an empty folder.

A comment on the line before a fenced block changes what happens to it: `file: NAME` saves it,
`exit: N` expects that status, and `needs: THING` marks what a test machine lacks.
"""

import os
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import typer

from btcheck.cli.main import _application

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "notes").glob("*.md"))]
BLOCK = re.compile(
    r"(?:<!-- (file|exit|needs): ([^\n]*?) -->\n+)?^```(\w*)\n(.*?)^```$", re.S | re.M
)
RUNNER = """
import subprocess
from pathlib import Path

namespace = {"__name__": "__main__"}
for mark, value, language, code in %r:
    if mark == "file":
        Path(value).parent.mkdir(parents=True, exist_ok=True)
        Path(value).write_text(code, encoding="utf-8")
    elif language == "python":
        exec(code, namespace)
    else:
        status = subprocess.run(["bash", "-eo", "pipefail", "-c", code]).returncode
        assert status == int(value or 0), f"status {status} from:\\n{code}"
"""


def examples(page):
    return [
        (mark, value, language, code)
        for mark, value, language, code in BLOCK.findall(page.read_text(encoding="utf-8"))
        if mark == "file" or (mark != "needs" and language in ("python", "sh"))
    ]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run = subprocess.run(
        [sys.executable, "-c", RUNNER % (examples(page),)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-4000:]


def commands_not_run(start):
    blocks = (block for page in PAGES for block in BLOCK.findall(page.read_text(encoding="utf-8")))
    text = "".join(code for mark, _, _, code in blocks if mark == "needs").replace("\\\n", " ")
    return [shlex.split(line, True) for line in re.findall(f"^{start} (.*)", text, re.M)]


@pytest.mark.parametrize("words", commands_not_run("btcheck"), ids=" ".join)
def test_a_command_that_cannot_run_here_still_parses(words):
    command = typer.main.get_command(_application(words)).commands[words[0]]
    assert command.make_context(words[0], words[1:]).args == []


@pytest.mark.parametrize("words", commands_not_run("python -m"), ids=" ".join)
def test_a_script_that_cannot_run_here_has_its_options(words):
    source = Path(import_module(words[0]).__file__).read_text(encoding="utf-8")
    assert [word for word in words if word.startswith("--") and f'"{word}"' not in source] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"notes/{page.name}" not in readme] == []
