"""What the CPU's trainers share: the samples, the flat vectors and the update."""

import numpy as np

from numba_ebm.backends.interface import Layout
from numba_ebm.data import Samples
from numba_ebm.kernels.arrays import Array, OptimizerState, Update
from numba_ebm.kernels.cpu.update import apply_update

LAUNCH_WORK = 2**28


def _read_only(array: Array) -> Array:
    """A writeable array is another type to Numba, and would compile the step a second time."""
    view = array.view()
    view.flags.writeable = False
    return view


class HostTrainer:
    def __init__(self, samples: Samples, layout: Layout) -> None:
        self._spins, self._weights = _read_only(samples.spins), samples.weights.astype(np.float32)
        self._state = OptimizerState(*np.zeros((6, layout.size), np.float32))
        self._parameters = layout.split(self._state.parameters)
        self._gradient = layout.split(self._state.gradient)
        self._vectors = {
            **self._state._asdict(),
            "absorbed": np.zeros(len(self._parameters.couplings), np.float32),
            "order": np.arange(len(samples.spins)),
        }

    def write(self, name: str, values: Array) -> None:
        if name == "spins":
            self._spins = _read_only(values)
        else:
            self._vectors[name][:] = values

    def read(self, name: str) -> Array:
        return self._vectors[name].copy()

    def update(self, step: Update) -> None:
        apply_update(self._state, step)
