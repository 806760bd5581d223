"""Runs the Python blocks of docs/python.md in order, as one script."""

import re
import tempfile


def test_the_examples_run(root, tmp_path, monkeypatch):
    page = root / "docs/python.md"
    text = page.read_text()
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert len(blocks) >= 5
    (tmp_path / "examples").symlink_to(root / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    names = {}
    for block in blocks:
        # So that a traceback gives the page's own line.
        padding = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(padding + block[1], str(page), "exec"), names)
