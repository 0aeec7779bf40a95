"""The errors and warnings that a caller may want to catch by name."""


class DivergenceError(ArithmeticError):
    """Training left the loss far above chance, or the parameters not finite."""


class DeviceError(RuntimeError):
    """The GPU is missing, unusable or out of memory."""


class ConvergenceWarning(UserWarning):
    """An optimizer that runs to convergence stopped short of it."""


class DataWarning(UserWarning):
    """Some columns are constant, duplicated or separated, so their couplings say little."""


class MixingWarning(UserWarning):
    """Markov chains have not mixed, so their samples may not follow the energy."""
