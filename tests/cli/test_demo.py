import re

from matplotlib.image import imread

from numba_ebm.cli import main


def test_the_demo_prints_errors_and_saves_a_plot(tmp_path, capsys):
    assert main(["demo", "--spins", "12", "--samples", "8000", "-o", str(tmp_path / "a.png")]) == 0
    errors = dict(re.findall(r"(\w+): error ([\d.]+)", capsys.readouterr().out))
    assert float(errors["hybrid"]) < float(errors["pairwise"])
    assert imread(tmp_path / "a.png").std() > 0


def test_a_bad_path_fails_before_any_work(tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path / "missing" / "a.png")]) == 1
    output = capsys.readouterr()
    assert not output.out
    assert len(output.err.splitlines()) == 1
