"""From the state of a training to the result that a user sees."""

from dataclasses import replace

from numba_ebm.data import Samples
from numba_ebm.inference.result import FitResult
from numba_ebm.inference.uncertainty import parameter_errors
from numba_ebm.training.loop import Training
from numba_ebm.training.model import pair_matrix
from numba_ebm.training.objective import Penalty


def snapshot(training: Training, samples: Samples) -> FitResult:
    objective, layout = training.objective, training.objective.layout
    couplings = layout.split(objective.trainer.read("parameters")).couplings
    return FitResult(
        model=("hybrid" if layout.has_pairs else "mlp") if layout.hidden else "pairwise",
        energy=objective.energy(),
        explicit_couplings=pair_matrix(couplings, layout.n_spins),
        names=samples.names,
        history=training.history,
        converged=training.converged,
        mean_spins=samples.mean_spins,
    )


def with_errors(
    result: FitResult, training: Training, samples: Samples, penalty: Penalty
) -> FitResult:
    layout = training.objective.layout
    errors = layout.split(parameter_errors(training, samples, penalty))
    return replace(
        result,
        standard_errors=pair_matrix(errors.couplings, layout.n_spins),
        interaction_errors=dict(zip(layout.terms, errors.terms.tolist(), strict=True)),
    )
