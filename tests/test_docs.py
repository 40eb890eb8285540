"""The manual's examples run, and print what the manual says that they print."""

import re
import shlex
import shutil

import pytest

from support import ROOT, invoke

# The guide to writing a backend has tests of its own.
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = [
    page
    for page in PAGES
    if re.search("```(sh|python)", page.read_text("utf-8")) and page.stem != "writing-a-backend"
]


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names, printed = {}, ""
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text("utf-8")):
        if language == "python":
            exec(block, names)
            printed = capsys.readouterr().out
        elif language == "text":
            assert block.strip() in printed
        elif language == "sh":
            printed = ""
            for line in block.splitlines():
                result = invoke(*shlex.split(line, comments=True)[1:])
                assert result.exit_code == line.endswith("# fails"), result.stderr
                printed += result.output
    for picture in re.findall(r"\]\(pictures/([^)]+)\)", page.read_text("utf-8")):
        assert (tmp_path / picture).exists(), "No command of the page draws it."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
