"""The work itself. A task takes settings and arrays, returns arrays, and touches no disk."""

import time
import warnings

import numpy as np

import numba_ebm as ebm
from reproduce.settings import Data, Run

Arrays = dict[str, np.ndarray]

_ENUMERATE_BELOW = 20
ENERGY_SAMPLES = 5000


def draw_samples(data: Data) -> Arrays:
    generator = data.generator()
    if data.n_spins < _ENUMERATE_BELOW:
        spins = ebm.sample(generator, data.n_samples, method="enumerate", seed=data.seed)
        effective = float(data.n_samples)
    else:
        with warnings.catch_warnings(action="ignore", category=ebm.MixingWarning):
            chains = ebm.run_chains(generator, data.n_samples, seed=data.seed)
        if chains.effective_samples < data.n_samples / 2:
            chains = ebm.run_chains(generator, data.n_samples, tempering=True, seed=data.seed)
        spins, effective = chains.spins, chains.effective_samples
    return {"spins": spins, "effective_samples": np.array(effective)}


def _hybrid_details(result: ebm.FitResult, run: Run, spins: np.ndarray) -> Arrays:
    """How each part of the model compares with that part of the generator."""
    generator, rng = run.data.generator(), np.random.default_rng(run.seed)
    terms, absent = generator.interactions.terms, set()
    while len(absent) < len(terms):
        absent |= {tuple(sorted(rng.choice(spins.shape[1], 3, replace=False)))} - terms.keys()
    pairs, shown = np.triu_indices(spins.shape[1], 1), spins[:ENERGY_SAMPLES]
    model = result.energy
    return {
        "pairs": np.array([generator.pairwise.couplings[pairs], result.couplings[pairs]]),
        "terms": np.array([list(terms.values()), ebm.fourier.coefficients(model, terms)]),
        "absent": ebm.fourier.coefficients(model, sorted(absent)),
        "pairwise_energies": np.float32([generator.pairwise(shown), model.pairwise(shown)]),
        "higher_energies": np.float32([generator.interactions(shown), model.network(shown)]),
    }


def train(run: Run, spins: np.ndarray, device: str) -> Arrays:
    """The paper's recipe, with both reconstruction errors after every epoch."""
    true_couplings, started = run.data.generator().pairwise.couplings, time.process_time()
    errors: dict[str, list[float]] = {"explicit": [], "reconstructed": []}

    def record(result: ebm.FitResult) -> None:
        errors["explicit"].append(
            ebm.reconstruction_error(result.explicit_couplings, true_couplings)
        )
        errors["reconstructed"].append(ebm.reconstruction_error(result.couplings, true_couplings))

    result = ebm.fit(
        spins,
        run.model,
        hidden=max(run.hidden, 1),
        optimizer=ebm.SGD(learning_rate=0.02, batch_size=1024, epochs=run.epochs),
        fields=False,
        l2=run.l2,
        absorber=run.absorber,
        seed=run.seed,
        device=device,
        progress=False,
        callback=record,
    )
    arrays = {name: np.array(curve) for name, curve in errors.items()}
    if run.model == "hybrid":
        arrays |= _hybrid_details(result, run, spins)
    return arrays | {"cpu_seconds": np.array(time.process_time() - started)}
