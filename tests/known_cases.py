"""Small inputs that break existing tools, with their answers to 30 digits."""

import csv
import json
from pathlib import Path

from btcheck import Comparisons

FOLDER = Path(__file__).parent / "cases"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())["cases"]
WITH_MLE = [name for name, case in EXPECTED.items() if case["mle_exists"]]
WITHOUT_MLE = [name for name in EXPECTED if name not in WITH_MLE]


def load(name, items=None):
    _, *rows = csv.reader((FOLDER / name).read_text().splitlines())
    return Comparisons.from_counts(*zip(*rows, strict=True), items=items)
