import numpy as np
from numba import njit

from numba_ebm.kernels.cpu import vector_math
from numba_ebm.kernels.cpu.simd import LANES, load, store
from numba_ebm.kernels.formulas import uniform


@njit
def _apply(x, out):
    for at in range(0, len(x), LANES):
        value = load(x, at)
        loss, slope = vector_math.logistic_loss(value)
        store(out, (0, at), vector_math.exp(value))
        store(out, (1, at), vector_math.tanh(value))
        store(out, (2, at), loss)
        store(out, (3, at), slope)
        store(out, (4, at), vector_math.log(value * value))


def test_functions_are_accurate_to_float32():
    x, out = np.linspace(-59, 59, 4096, dtype=np.float32), np.empty((5, 4096), np.float32)
    _apply(x, out)
    exact = x.astype(float)
    np.testing.assert_allclose(out[0], np.exp(exact), rtol=5e-7)
    np.testing.assert_allclose(out[1], np.tanh(exact), atol=3e-7)
    np.testing.assert_allclose(out[2], np.logaddexp(0, -exact), rtol=1e-6)
    np.testing.assert_allclose(out[3], -1 / (1 + np.exp(exact)), rtol=1e-6)
    np.testing.assert_allclose(out[4], np.log(exact**2), atol=2e-6)


def test_random_stream_is_uniform_and_uncorrelated():
    draws = np.array([uniform(np.uint64(2**63 + 1), counter) for counter in range(20_000)])
    assert 0 < draws.min() < draws.max() <= 1
    assert np.abs(np.sort(draws) - np.linspace(0, 1, len(draws))).max() < 0.015
    assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 0.03
