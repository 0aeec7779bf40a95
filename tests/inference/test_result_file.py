import json

import numpy as np
import pytest

import numba_ebm as ebm
from tests.builders import random_spins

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
