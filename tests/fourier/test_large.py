import numpy as np
import pytest

import numba_ebm as ebm


@pytest.mark.parametrize("seed", range(3))
def test_all_large_coefficients_of_a_function_are_found(seed):
    large = {(3,): 0.5, (0, 22): -0.4, (1, 5, 6, 11, 17, 20, 21): 0.31, (4, 5, 9): -0.9}
    small = {(i, i + 1, i + 3): 0.1 for i in range(19)}
    energy = ebm.Interactions(23, large | small)
    found = ebm.fourier.large_coefficients(lambda spins: energy(spins) + 7, 0.3, 23, seed=seed)
    assert found == pytest.approx(large, abs=0.06)
    assert next(iter(found)) == (4, 5, 9)


def test_a_flat_energy_has_none_and_a_tiny_threshold_is_refused():
    assert ebm.fourier.large_coefficients(ebm.Pairwise(np.zeros((9, 9))), 0.1) == {}
    with pytest.raises(ValueError, match="queries"):
        ebm.fourier.large_coefficients(ebm.random_generator(9, seed=0), 1e-4)
