"""The README's and the tutorial's code runs as it is printed."""

import re
import shlex
import shutil

from numba_ebm.cli import main
from tests.builders import ROOT


def run_page(name):
    """Returns the variables that its Python leaves."""
    text, variables = (ROOT / name).read_text(encoding="utf-8"), {}
    for command in re.findall(r"^numba-ebm (.*?)(?:#.*)?$", text, re.M):
        assert main([*shlex.split(command), *["--jobs=1"] * ("--bootstrap" in command)]) == 0
    for code in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(code, variables)
    return variables


def test_the_readme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = run_page("README.md")
    assert (
        len(variables["refined"].interactions.keys() & variables["truth"].interactions.terms) > 10
    )


def test_the_tutorial(real_data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(real_data / "binary/house-votes-84.data", tmp_path)
    variables = run_page("docs/tutorial.md")
    assert "392 cells are missing" in capsys.readouterr().out
    assert "does not beat" in (tmp_path / "votes/report.html").read_text(encoding="utf-8")
    assert variables["refined"].couplings[variables["i"], variables["j"]] < 0
