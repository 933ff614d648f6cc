"""Runs the Python in each page of the docs, and compares what it prints with the page."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PAGES = ["README.md", "docs/python.md", "docs/layouts.md", "docs/popper.md", "docs/graphs.md"]
# A block of Python, and the block of text that may follow it directly.
EXAMPLE = re.compile(
    r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE
)


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = EXAMPLE.findall(Path(page).read_text())
    assert examples
    names = {}
    for code, printed in examples:
        exec(compile(code, page, "exec"), names)
        assert capsys.readouterr().out == printed
