"""Runs the `python` and `sh` blocks of the manual: each page in order, in a folder of its own.

The folder holds what `heterogene simulate demo` writes. Blocks of other kinds are not run.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from dataclasses import fields
from pathlib import Path

import pytest

import heterogene
from heterogene.cli import main
from heterogene.settings import Settings, flag

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:|#)([^)#\s]+)")


def name(page):
    return page.name


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=name)
def test_the_examples_run(page, tmp_path, tmp_path_factory, monkeypatch, request):
    blocks = BLOCK.findall(page.read_text())
    if any("HETEROGENE_DATA" in code for _, code in blocks):
        monkeypatch.setenv("HETEROGENE_DATA", str(request.getfixturevalue("real_data").resolve()))
    if any("datasets." in code for _, code in blocks):
        downloads = tmp_path_factory.mktemp("downloads")
        shutil.copytree(request.getfixturevalue("real_data") / "upstream", downloads / "cache")
        (downloads / "cache").chmod(0o755)
        monkeypatch.setenv("HETEROGENE_CACHE", str(downloads / "cache"))
    # No example may reach a network: nothing can listen on port 0.
    monkeypatch.setenv("HETEROGENE_MIRROR", "http://127.0.0.1:0")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    assert main(["simulate", "demo", "--out", ".", "--quiet"]) == 0
    namespace = {"__name__": "__main__"}
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    assert [link for link in LINK.findall(prose) if not (page.parent / link).exists()] == []


def test_every_option_and_public_name_is_documented():
    commands = (CHECKOUT / "docs" / "commands.md").read_text()
    options = [
        flag(field.name).replace("--survival", "--no-survival") for field in fields(Settings)
    ]
    assert [option for option in options if f"`{option}" not in commands] == []
    reference = (CHECKOUT / "docs" / "python.md").read_text()
    assert [public for public in heterogene.__all__ if f"`{public}" not in reference] == []
