import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numba_ebm as ebm
from numba_ebm.cli import main
from numba_ebm.data.alignment import sequence_weights
from tests.builders import seeds

MATCHES = ["MK-LV", "MRELX", "-KELV"]
FASTA = ">one/10-13 first\nMK-LV\n>two\nMRELX\n>three\n-KELV\n"
FORMS = {
    "a.fasta": FASTA,
    "wrapped.fa": "\ufeff" + FASTA.replace("L", "\nL").replace("\n", "\r\n") + "\r\n",
    "lower.fa": FASTA.lower(),
    "dots.fa": FASTA.replace("K-", "K.").replace("-K", ".K"),
    "a.fa.gz": FASTA,
    "mmseqs.a3m": FASTA + "\0",
    "a.a2m": ">one/10-13\nMK..-LV\n>two\nMRa.ELX\n>three\n-KggELV\n",
    "a.a3m": "#3\n>ss_pred\nCCHHC\n>one/10-13\nMK-LV\n>two\nMRaELX\n>three\n-KELggV\n",
    "a.sto": "# STOCKHOLM 1.0\n#=GF ID x\none/10-13 MK..-\ntwo MRa.E\nthree -KggE\n\n"
    "one/10-13 LV\ntwo LX\nthree LV\n//\n",
}


@pytest.fixture
def write(tmp_path):
    def write(text, name="a.fasta"):
        (tmp_path / name).write_bytes(
            gzip.compress(text.encode()) if name.endswith("gz") else text.encode()
        )
        return tmp_path / name

    return write


def letters(alignment):
    return ["".join(row) for row in np.array([*alignment.alphabet, "X"])[alignment.codes]]


@pytest.mark.parametrize("name", FORMS)
def test_forms(write, name):
    path = write(FORMS[name], name)
    assert letters(ebm.read_alignment(path, gaps="state")) == MATCHES
    focused = ebm.read_alignment(path, "one")
    assert letters(focused) == ["MKLV", "MRLX", "XKLV"]
    assert focused.names == ("M10", "K11", "L12", "V13")


def test_the_focus_sequences_inserts_have_residue_numbers(write):
    alignment = ebm.read_alignment(write(FORMS["a.a2m"]), "three")
    assert alignment.residues.tolist() == [1, 4, 5, 6]
    assert alignment.columns.tolist() == [2, 5, 6, 7]


def test_dots_in_different_columns_are_gaps(write):
    alignment = ebm.read_alignment(write("ACGU.A\nAC.UGA\nA.GUGA\n", "a.aln"), gaps="state")
    assert letters(alignment) == ["ACGU-A", "AC-UGA", "A-GUGA"]


def test_u_and_t_are_one_letter(write):
    alignment = ebm.read_alignment(write(">a\nACGU\n>b\nUUTN\n"))
    assert letters(alignment) == ["ACGU", "UUUX"]


@pytest.mark.parametrize(
    ("text", "focus", "message"),
    [
        (FASTA + ">short\nMKV\n", None, "not aligned: 'short' has 3 columns"),
        (FASTA, "four", "'four' is not in the alignment"),
        (FASTA.replace("ELX", "E7X"), None, "'two' holds '7'"),
        ("a,b\n0,1\n", None, "holds 0 sequences"),
    ],
)
def test_faults_are_named(write, text, focus, message):
    with pytest.raises(ValueError, match=message):
        ebm.read_alignment(write(text), focus)


@given(st.integers(2, 60), st.integers(2, 40), st.sampled_from([0.5, 0.8, 1.0]), seeds)
def test_reweighting(n_sequences, n_sites, identity, seed):
    codes = np.random.default_rng(seed).choice(
        np.int8([-1, 0, 3]), (n_sequences, n_sites), p=[0.05, 0.85, 0.1]
    )
    neighbours = ((codes[:, None] == codes).mean(axis=2) >= identity - 1e-12).sum(axis=1)
    np.testing.assert_allclose(sequence_weights(codes, identity)[0], 1 / neighbours)


def test_the_command_finds_a_planted_contact(write, tmp_path):
    rows = np.random.default_rng(0).choice(list("ACDEFG"), (400, 10))
    rows[:, 8] = rows[:, 1]
    rows[0, 4] = "-"
    path = write("".join(f">s{i}/21-30\n{''.join(row)}\n" for i, row in enumerate(rows)))
    out = tmp_path / "out"
    assert main(["fit", str(path), "--focus", "s0", "-o", str(out)]) == 0
    best = pd.read_csv(out / "contacts.csv").iloc[0]
    assert best[["column_i", "column_j", "residue_i", "residue_j"]].tolist() == [2, 9, 22, 28]
    plmc = pd.read_csv(out / "plmc.couplings", sep=" ", header=None)
    assert plmc.loc[plmc[5].idxmax(), :4].tolist() == [22, rows[0, 1], 29, rows[0, 8], 0]
    result = ebm.load(out / "model.npz")
    np.testing.assert_allclose(
        np.loadtxt(out / "ccmpred.mat", delimiter="\t"), result.contact_scores, atol=1e-7
    )
    effects, wild = result.mutation_effects(), result.alphabet.index(rows[0, 1])
    assert effects[1, wild] == pytest.approx(0)
    assert np.delete(effects[1], wild).max() < -1
    assert "Contact map" in (out / "report.html").read_text()


def test_contact_precision_on_a_real_family(real_data):
    folder = real_data / "protein/PF00014"
    scores = ebm.fit(ebm.read_alignment(folder / "PF00014_mgap6.fasta.gz")).contact_scores
    pairs = pd.read_csv(folder / "contacts.tsv", sep="\t").query("j - i >= 6")
    best = pairs.assign(score=scores[pairs["i"] - 1, pairs["j"] - 1]).nlargest(53, "score")
    assert (best["distance"] < 5).mean() >= 0.754
