import _thread
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import numba_ebm as ebm
from tests.builders import random_spins

TRUTH = ebm.random_generator(16, gamma=1.0, seed=0)
SPINS = ebm.sample(TRUTH, 10_000, seed=0)
SHORT = {"hidden": 8, "optimizer": ebm.SGD(epochs=3), "seed": 0}


def error(couplings):
    return ebm.reconstruction_error(couplings, TRUTH.pairwise.couplings)


def test_the_papers_hybrid_beats_the_pairwise_model():
    hybrid = ebm.fit(SPINS, optimizer=ebm.SGD(), fields=False, seed=0)
    assert error(hybrid.couplings) < 0.75 * error(ebm.fit(SPINS, "pairwise").couplings)
    assert not hybrid.energy.pairwise.fields.any()
    assert hybrid.history["epoch"].tolist() == list(range(1, 251))
    loss = ebm.pseudolikelihood_loss(hybrid.energy, SPINS)
    assert hybrid.history["loss"][-1] == pytest.approx(loss, rel=1e-3)


def test_the_network_alone_has_no_explicit_couplings():
    result = ebm.fit(SPINS, "mlp", hidden=64, optimizer=ebm.Adam(0.02, 256, 60), seed=0)
    assert not result.explicit_couplings.any()
    assert np.corrcoef(result.couplings.ravel(), TRUTH.pairwise.couplings.ravel())[0, 1] > 0.8


def test_the_absorber_moves_the_networks_pairs_into_the_explicit_couplings():
    def gap(absorber):
        optimizer = ebm.SGD(0.02, 256, 100)
        result = ebm.fit(SPINS, hidden=32, optimizer=optimizer, absorber=absorber, seed=0)
        return ebm.reconstruction_error(result.explicit_couplings, result.couplings)

    assert gap(True) < 0.2 * gap(False)


def test_weights_count_like_repeated_rows():
    counts = np.random.default_rng(0).integers(0, 4, len(SPINS))
    weighted = ebm.fit(SPINS, "pairwise", weights=counts)
    repeated = ebm.fit(np.repeat(SPINS, counts, axis=0), "pairwise")
    np.testing.assert_allclose(weighted.couplings, repeated.couplings, atol=2e-4)


def test_the_same_seed_gives_the_same_bits_even_from_two_python_threads():
    with ThreadPoolExecutor(2) as pool:
        seeds = (1, np.random.default_rng(1), 2)
        a, b, c = pool.map(lambda seed: ebm.fit(SPINS, **SHORT | {"seed": seed}).couplings, seeds)
    assert np.array_equal(a, b)
    assert not np.array_equal(a, c)


def test_a_callback_sees_each_epoch_and_can_stop():
    seen = []
    result = ebm.fit(SPINS, **SHORT, callback=lambda r: seen.append(r) or len(seen) == 2)
    assert [len(r.history) for r in seen] == [1, 2]
    assert not np.array_equal(seen[0].couplings, seen[1].couplings)
    np.testing.assert_array_equal(result.couplings, seen[1].couplings)


def test_ctrl_c_keeps_the_model_so_far(request):
    # A job that a shell starts in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def interrupt_soon(result):
        if len(result.history) == 1:
            threading.Timer(0.05, _thread.interrupt_main).start()

    with pytest.raises(KeyboardInterrupt) as caught:
        ebm.fit(SPINS, optimizer=ebm.SGD(epochs=5000), seed=0, callback=interrupt_soon)
    assert error(caught.value.result.couplings) < 1


def test_progress_is_shown_only_when_asked_for_or_at_a_terminal(capsys):
    ebm.fit(SPINS, **SHORT)
    assert not capsys.readouterr().err
    ebm.fit(SPINS, **SHORT, progress=True)
    assert "epoch" in capsys.readouterr().err


def test_the_data_is_never_copied_to_floats():
    spins = random_spins(200_000, 64)
    ebm.fit(spins[:10], **SHORT)
    tracemalloc.start()
    ebm.fit(spins, **SHORT)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < spins.nbytes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "ising"}, "model must be one of"),
        ({"hidden": 0}, "hidden"),
        ({"hidden": 10**9}, "hidden is limited"),
        ({"l2": -1}, "l2"),
        ({"optimizer": "sgd"}, "optimizer must be"),
        ({"model": "mlp", "absorber": True}, "absorber"),
        ({"data": SPINS.T}, "transpose"),
        ({"data": SPINS[:0]}, "no samples"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ebm.fit(**{"data": SPINS} | options)


def test_the_hybrid_predicts_held_out_survey_answers_better(real_data):
    answers = np.loadtxt(real_data / "binary/nltcs.train.data", delimiter=",")
    train, test = np.split(np.random.default_rng(0).permutation(answers), [13_000])
    pairwise = ebm.fit(train, "pairwise")
    hybrid = ebm.fit(train, seed=0)
    losses = [ebm.pseudolikelihood_loss(result.energy, test) for result in (hybrid, pairwise)]
    assert losses[0] < losses[1] < 5.2
