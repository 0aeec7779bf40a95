"""From the state of a training to the result that a user sees."""

from dataclasses import replace
from typing import Any

from numba_ebm.data import Samples
from numba_ebm.data.alignment import Alignment
from numba_ebm.data.faults import undetermined_pairs
from numba_ebm.inference.result import CategoricalResult, FitResult
from numba_ebm.inference.uncertainty import parameter_errors
from numba_ebm.training.loop import Training
from numba_ebm.training.model import pair_matrix, pair_vector
from numba_ebm.training.objective import PRIOR_DEVIATION, Penalty


def snapshot(training: Training, samples: Samples, data: object = None) -> Any:
    """A `FitResult` or a `CategoricalResult`, to which an alignment gives its numbering."""
    objective, layout = training.objective, training.objective.layout
    shared: dict[str, Any] = {
        "model": ("hybrid" if layout.has_pairs else "mlp") if layout.hidden else "pairwise",
        "energy": objective.energy(),
        "names": samples.names,
        "history": training.history,
        "converged": training.converged,
    }
    if isinstance(data, Alignment):
        shared |= {
            name: getattr(data, name) for name in ("columns", "residues", "focus", "focus_start")
        }
    if layout.letters:
        return CategoricalResult(
            **shared, alphabet=samples.alphabet, frequencies=samples.frequencies
        )
    couplings = pair_matrix(
        layout.split(objective.trainer.read("parameters")).couplings, layout.n_spins
    )
    return FitResult(**shared, explicit_couplings=couplings, mean_spins=samples.mean_spins)


def with_errors(
    result: FitResult, training: Training, samples: Samples, penalty: Penalty
) -> FitResult:
    layout = training.objective.layout
    errors = layout.split(parameter_errors(training, samples, penalty))
    errors.couplings[pair_vector(undetermined_pairs(samples))] = PRIOR_DEVIATION
    return replace(
        result,
        standard_errors=pair_matrix(errors.couplings, layout.n_spins),
        interaction_errors=dict(zip(layout.terms, errors.terms.tolist(), strict=True)),
    )
