import base64
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import numba_ebm as ebm
from numba_ebm.cli import main

NAMES = ["<b>x</b>", "=1+1", "$a_{", "$b$ & c", "名前", "plain"]
TRUTH = ebm.random_generator(6, 1.0, seed=0)


@pytest.fixture
def data(tmp_path):
    spins = ebm.sample(TRUTH, 3000, seed=0)
    pd.DataFrame(spins, columns=NAMES).to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def run(*arguments):
    return main([*map(str, arguments)])


def test_names_stay_text_in_every_output(data, tmp_path):
    out = tmp_path / "out"
    assert run("fit", data, "-o", out, "--refine", "--hidden", 16) == 0
    result, safe = ebm.load(out / "model.npz"), [name.replace("=", "'=") for name in NAMES]
    couplings = pd.read_csv(out / "couplings.csv", index_col=0)
    assert list(result.names) == NAMES
    assert list(couplings.index) == list(couplings.columns) == safe
    np.testing.assert_allclose(couplings, result.couplings, atol=1e-6)
    edges = pd.read_csv(out / "edges.csv")
    assert edges["coupling"].abs().is_monotonic_decreasing
    assert edges["coupling"].between(edges["lower"], edges["upper"]).all()
    assert len(pd.read_csv(out / "interactions.csv")) == len(result.interactions) > 0
    assert not any(re.search(r'(^|,)"?=', path.read_text(), re.M) for path in out.glob("*.csv"))

    page = (out / "report.html").read_text()
    assert "<b>x" not in page
    assert "&lt;b&gt;x" in page
    assert "beats the pairwise model" in page
    assert not re.search('(src|href)="(?!data:)', page)
    for image in re.findall('base64,([^"]+)', page)[:2]:
        assert set(NAMES) <= set(ElementTree.fromstring(base64.b64decode(image)).itertext())


def test_results_are_replaced_only_when_asked_and_then_wholly(data, tmp_path, capsys):
    out = tmp_path / "out"
    assert run("fit", data, "-o", out, "--model", "pairwise", "--refine") == 0
    before = (out / "model.npz").read_bytes()
    assert run("fit", data, "-o", out, "--l1", "ebic") == 1
    assert "--force" in capsys.readouterr().err
    assert (out / "model.npz").read_bytes() == before
    assert (
        run("fit", data, "-o", out, "--l1", "ebic", "--force", "--bootstrap", 5, "--jobs", 1) == 0
    )
    assert not (out / "interactions.csv").exists()
    assert "lower" in pd.read_csv(out / "edges.csv")


def test_sampling_from_a_saved_model(data, tmp_path):
    result = ebm.fit(ebm.read_table(data), "pairwise")
    result.save(tmp_path / "model.npz")
    assert run("sample", tmp_path, "-n", 50, "-o", tmp_path / "drawn.csv", "--seed", 3) == 0
    np.testing.assert_array_equal(
        ebm.read_table(tmp_path / "drawn.csv").spins, ebm.sample(result.energy, 50, seed=3)
    )
    assert run("sample", tmp_path, "-o", tmp_path / "drawn.csv") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "absent.csv", "-o", "out"], "absent.csv"),
        (["fit", "data.csv", "-o", "data.csv/out"], "cannot write"),
        (["fit", "data.csv", "-o", "out", "--exclude", "typo"], "no column 'typo'"),
        (["fit", "data.csv", "-o", "out", "--transpose"], "variables in rows"),
        (["fit", "data.csv", "-o", "out", "--focus", "x"], "does not apply"),
        (["sample", "data.csv"], "not a numba_ebm model"),
    ],
)
def test_errors_are_one_line(data, arguments, message, capsys, monkeypatch):
    monkeypatch.chdir(data.parent)
    assert run(*arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
