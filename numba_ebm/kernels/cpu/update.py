"""The optimizer's update."""

from numba_ebm.kernels.arrays import OptimizerState, Update
from numba_ebm.kernels.formulas import descend
from numba_ebm.kernels.jit import kernel


@kernel
def apply_update(state: OptimizerState, step: Update) -> None:
    """Move every parameter, and zero the gradient for the next batch."""
    parameters, gradient, mean, square, l2, l1 = state
    for i in range(len(parameters)):
        moved = descend(parameters[i], gradient[i], mean[i], square[i], l2[i], l1[i], step)
        parameters[i] = moved[0]
        if step.square_rate > 0:  # plain SGD leaves the running means' memory untouched
            mean[i], square[i] = moved[1:]
        gradient[i] = 0
