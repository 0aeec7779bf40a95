import numpy as np
import pytest

import numba_ebm as ebm
from numba_ebm.backends.interface import Layout
from numba_ebm.training.model import to_energy
from numba_ebm.training.pair_penalty import pair_penalty
from tests import reference


@pytest.mark.parametrize("scale", [0.3, 2.0])
def test_value_and_gradient(scale):
    layout = Layout(5, 9, True, True)
    point = np.random.default_rng(0).normal(0, scale, layout.size)

    def enumerated(vector):
        return (
            np.sum(ebm.fourier.couplings(to_energy(layout, vector).network, "enumerate") ** 2) / 2
        )

    value, gradient = pair_penalty(to_energy(layout, point).network, layout)
    assert value == pytest.approx(enumerated(point))
    np.testing.assert_allclose(gradient, reference.finite_differences(enumerated, point), atol=1e-5)


def test_it_keeps_the_pairs_out_of_the_network():
    spins = ebm.sample(ebm.random_generator(8, seed=0), 2000, seed=0)

    def gap(strength):
        result = ebm.fit(spins, hidden=8, optimizer=ebm.LBFGS(3e-3), pair_penalty=strength, seed=0)
        return ebm.reconstruction_error(result.explicit_couplings, result.couplings)

    assert gap(1.0) < 0.1 * gap(0.0)
