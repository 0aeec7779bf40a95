import json

import numpy as np
import pytest

import numba_ebm as ebm
from tests.builders import ROOT, random_spins

SPINS = random_spins(100, 5)


@pytest.fixture
def saved(tmp_path):
    result = ebm.fit(SPINS, hidden=3, optimizer=ebm.SGD(epochs=7), absorber=True, seed=0)
    result.save(tmp_path / "model.npz")
    return result, tmp_path / "model.npz"


def test_round_trip(saved):
    result, path = saved
    loaded = ebm.load(path)
    for name in ("couplings", "explicit_couplings", "fields", "history", "names", "model"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(result, name))
    np.testing.assert_array_equal(loaded.energy(SPINS), result.energy(SPINS))
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("share", [0, 0.3, 0.99])
def test_a_truncated_file_is_refused(saved, share):
    path = saved[1]
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match="damaged"):
        ebm.load(path)


def test_a_foreign_file_is_refused(tmp_path):
    np.savez(tmp_path / "other.npz", header=np.array([{}]))
    with pytest.raises(ValueError, match="not a numba_ebm model"):
        ebm.load(tmp_path / "other.npz")


def test_a_newer_file_asks_for_an_upgrade(saved):
    with np.load(saved[1]) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].item()) | {"version": 99}
    np.savez(saved[1], **arrays | {"header": json.dumps(header)})
    with pytest.raises(ValueError, match="version 99"):
        ebm.load(saved[1])


@pytest.mark.parametrize(
    ("name", "last_name", "couplings", "fields", "epochs"),
    [
        ("v1_hybrid", "é", 1.2296737615, 0.0548984376, 185),
        ("v1_refined", "é", 1.2700427054, 0.0521382685, 20),
        ("v1_alignment", "C8", 1.4432848110, 1.0451855832, 5),
    ],
)
def test_files_of_every_format_version_open(name, last_name, couplings, fields, epochs):
    result = ebm.load(ROOT / "tests/models" / f"{name}.npz")
    assert (result.names[-1], len(result.history)) == (last_name, epochs)
    assert np.linalg.norm(result.couplings) == pytest.approx(couplings)
    assert np.linalg.norm(result.fields) == pytest.approx(fields)
    if name == "v1_refined":
        assert result.interactions[2, 3, 5] == pytest.approx(-0.4996467531)
        assert result.interaction_errors[2, 3, 5] == pytest.approx(0.0254492024)
        assert result.standard_errors[0, 1] == pytest.approx(0.0254554094)
        assert result.validation.gain == pytest.approx(0.5982843145)
    if name == "v1_alignment":
        assert (result.focus, result.residues.tolist()) == ("UGGCC", [4, 5, 6, 7, 8])
