import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

import numba_ebm as ebm
from tests.builders import random_spins

SPINS = random_spins(12, 4)
BITS = (SPINS + 1) // 2
NAMES = ("a", "b c", "é", "d")
FRAME = pd.DataFrame(BITS, columns=NAMES)
CSV = FRAME.to_csv(index=False)
BARE = CSV.split("\n", 1)[1]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "a.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return ebm.read_table(tmp_path / "a.txt", **options)

    return read


NAMED = {
    "plain": CSV,
    "byte-order mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old Mac": CSV.replace("\n", "\r"),
    "tabs": CSV.replace(",", "\t"),
    "spaces after commas": CSV.replace(",", ", "),
    "aligned": FRAME.to_csv(index=False, sep=" ").replace(" 0", "   0"),
    "decimal commas": (FRAME * 1.0).to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": (FRAME * 1.0).to_csv(index=False, decimal=","),
    "empty rows": "\n" + CSV.replace("\n", "\n,,,\n\n"),
    "title": "Survey, second wave\n" + CSV,
    "padded title": "Survey;;;\n;;;\n" + CSV.replace(",", ";"),
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators below the header": "a,b c,é,d\n" + BARE.replace("\n", ",\n"),
    "pandas index": FRAME.to_csv(),
    "R row names": FRAME.to_csv(index_label=False),
    "named ids": FRAME.rename(index="p{}".format).to_csv(index_label="subject"),
    "ones and twos": (FRAME + 1).to_csv(index=False),
    "words": CSV.replace("1", "YES").replace("0", "no"),
    "units": CSV.replace("\n", "\n-,-,-,-\n", 1),
    "comment header": "# " + CSV,
}
UNNAMED = {
    "plain": BARE,
    "title": "Recording 1 of the 2\n" + BARE.replace(",", " "),
    "digit strings": BARE.replace(",", ""),
    "digit strings with a title": "Votes\n" + BARE.replace(",", ""),
    "pandas' default header": pd.DataFrame(SPINS).to_csv(),
    "savetxt": BARE.replace(",", " ").replace("0", "0.000e+00").replace("1", "1.000e+00"),
}


@pytest.mark.parametrize("form", NAMED)
def test_forms_with_a_header(read, form):
    table = read(NAMED[form])
    np.testing.assert_array_equal(table.spins, SPINS)
    assert table.names == NAMES


@pytest.mark.parametrize("form", UNNAMED)
def test_forms_without_names(read, form):
    table = read(UNNAMED[form])
    np.testing.assert_array_equal(table.spins, SPINS)
    assert table.names == tuple("0123")


def test_options_and_summary(read):
    text = FRAME.assign(n=np.arange(12) + 0.5, party=["x", "z"] * 6).to_csv(index=False)
    table = read(text, exclude="party", weight_column="n")
    np.testing.assert_array_equal(table.weights, np.arange(12) + 0.5)
    assert table.names == NAMES
    assert "1 became +1" in str(table)
    np.testing.assert_array_equal(read(text, columns=["d", "a"]).spins, SPINS[:, [3, 0]])
    turned = read(FRAME.T.to_csv(), transpose=True)
    np.testing.assert_array_equal(turned.spins, SPINS)
    assert turned.names == NAMES
    assert read(CSV.encode("cp1252"), encoding="cp1252").names == NAMES


@pytest.mark.parametrize(
    ("header", "names"),
    [("x,y,t,z", "x|y|t|z"), ("12,7,31,5", "12|7|31|5"), ("a,a,a (2),d", "a|a (2)|a (2) (2)|d")],
)
def test_unusual_names(read, header, names):
    table = read(f"{header}\n{BARE}")
    assert ("|".join(table.names), len(table.spins)) == (names, 12)


def test_missing_cells(read):
    assert read("a,b,c\n1,NA,0\n?,1,\n0,0,1\n").spins.tolist() == [
        [1, 0, -1],
        [0, 1, 0],
        [-1, -1, 1],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV + "0,1,2,1\n", r"column 'é', row 13 \(line 14\) holds '2'"),
        ("0,1,x,1\n" + BARE, r"column '2', row 1 \(line 1\) holds 'x'"),
        ("#DIV/0!,1,0,1\n" + BARE, "row 1 .* holds '#DIV/0!'"),
        ("a,b,c,d\n9,9,1,0\n" + BARE, r"column 'a', row 1 \(line 2\) holds '9'"),
        ("a,b,c,d\n99,98,97,1\n" + BARE, "column 'a', row 1 .* holds '99'"),
        ("9,9,9,0\n" + BARE, "row 1 .* holds '9'"),
        ("n,a,b\n500,0,0\n31,0,1\n22,1,0\n140,1,1\n", "'n'.*--weight-column"),
        (CSV + "0,1\n", "line 14 .* has 2 cells"),
        (FRAME.assign(party=["x", "z"] * 6).to_csv(index=False), "'party' holds labels.*--exclude"),
        (FRAME.assign(age=[30, 41] * 6).to_csv(index=False), "'age'.*--weight-column"),
        (CSV.encode("utf-16"), "not UTF-8"),
        ("\n\n", "empty"),
        ("a,b,c\n", "no rows"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_levels(tmp_path):
    (tmp_path / "b.csv").write_text("A,B,C\nA,C,C\nG,A,T\n")
    assert ebm.read_categorical(tmp_path / "b.csv").alphabet == tuple("ACGT")
    (tmp_path / "a.csv").write_text("hue,size\nred,2\n Red,10\nred,2.0\nNA,10\n")
    with pytest.warns(ebm.DataWarning, match="'Red' and 'red'"):
        table = ebm.read_categorical(tmp_path / "a.csv")
    assert (table.names, table.alphabet) == (("hue", "size"), ("2", "10", "Red", "red"))
    assert table.codes.tolist() == [[3, 0], [2, 1], [3, 0], [-1, 1]]


def save_v73(path, matrix):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["raster"] = matrix.T
    with open(path, "r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", lambda path: np.save(path, BITS > 0)),
        ("a.npz", lambda path: np.savez(path, spikes=BITS, rate=50.0)),
        ("a.npz", lambda path: scipy.sparse.save_npz(path, scipy.sparse.csr_array(BITS))),
        ("a.mat", lambda path: scipy.io.savemat(path, {"x": BITS, "dt": 0.02})),
        ("a.mat", lambda path: scipy.io.savemat(path, {"x": scipy.sparse.csc_array(BITS.T * 1.0)})),
        ("a.mat", lambda path: save_v73(path, BITS.T)),
    ],
)
def test_matrix_files(tmp_path, name, save):
    save(path := tmp_path / name)
    np.testing.assert_array_equal(ebm.read_table(path).spins, SPINS)
    path.write_bytes(path.read_bytes()[:140])
    with pytest.raises(ValueError, match="not a readable"):
        ebm.read_table(path)


def test_one_of_several_matrices_must_be_chosen(tmp_path):
    np.savez(tmp_path / "a.npz", train=BITS, test=BITS[:5])
    with pytest.raises(ValueError, match=r"train \(12, 4\), test \(5, 4\).*--variable"):
        ebm.read_table(tmp_path / "a.npz")
    assert len(ebm.read_table(tmp_path / "a.npz", variable="test").spins) == 5


@pytest.mark.parametrize(
    ("name", "options", "shape", "missing"),
    [
        ("nltcs.train.data", {}, (16_181, 16), 0),
        ("SCOTUS_n9_N895_Data.dat", {}, (895, 9), 0),
        ("house-votes-84.data", {"exclude": ["Class"]}, (435, 16), 392),
        ("ability.csv", {}, (1525, 16), 1143),
        ("example50.mat", {}, (40_000, 50), 0),
    ],
)
def test_public_files(real_data, name, options, shape, missing):
    table = ebm.read_table(real_data / "binary" / name, **options)
    assert (table.spins.shape, np.sum(table.spins == 0)) == (shape, missing)
