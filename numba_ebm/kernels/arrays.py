"""The bundles of arrays that the kernels of every device take."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

Array = NDArray[Any]


class EnergyArrays(NamedTuple):
    """Any energy over N spins: a pairwise part, a network of H units and T sparse terms.

    An absent part is zero or empty. Term ``t`` multiplies the spins
    ``term_sites[term_starts[t]:term_starts[t + 1]]``.
    """

    fields: Array  # (N,)
    couplings: Array  # (N, N)
    weights: Array  # (H, N)
    biases: Array  # (H,)
    readout: Array  # (H,)
    term_starts: Array  # (T + 1,)
    term_sites: Array
    term_values: Array  # (T,)


class CategoricalArrays(NamedTuple):
    """Any energy over L sites of q letters: a Potts part and a network of H units."""

    fields: Array  # (L, q)
    couplings: Array  # (L, L, q, q)
    weights: Array  # (H, L, q)
    biases: Array  # (H,)
    readout: Array  # (H,)


class SiteTerms(NamedTuple):
    """The sparse terms listed under each of their sites, for single-spin updates.

    Site ``i`` owns the entries ``site_starts[i]:site_starts[i + 1]``. Entry ``e`` adds
    ``values[e]`` times the spins ``partners[partner_starts[e]:partner_starts[e + 1]]`` to its
    local field.
    """

    site_starts: Array
    partner_starts: Array
    partners: Array
    values: Array


class Parameters(NamedTuple):
    """Views into the flat vector that is trained, or its gradient. Absent parts are empty.

    In a categorical model, each site stands for its q letters, and each pair for a q × q block.
    """

    fields: Array  # (N,)
    couplings: Array  # (N (N - 1) / 2,), in the order of np.triu_indices
    weights: Array  # (N * H,), site by site
    biases: Array  # (H,)
    readout: Array  # (H,)
    terms: Array  # (T,)


class Offsets(NamedTuple):
    """Where each part starts in the flat vector, for kernels that take that vector whole."""

    couplings: int  # the fields start at 0
    weights: int
    biases: int
    readout: int


class Update(NamedTuple):
    """The float32 settings of one optimizer step. A ``square_rate`` of 0 means plain SGD."""

    rate: Any
    mean_rate: Any  # the new gradient's weight in the running mean, bias correction included
    square_rate: Any  # likewise for the running mean square
    bound: Any  # on the size of each parameter that is under an L1 penalty


class OptimizerState(NamedTuple):
    """Flat float32 vectors with one entry a parameter."""

    parameters: Array
    gradient: Array
    mean: Array
    square: Array
    l2: Array  # the penalty is Σ l2 θ² + Σ l1 |θ|
    l1: Array


class Probe(NamedTuple):
    """What a Monte Carlo estimate of Fourier coefficients draws and measures."""

    subsets: Array  # (S, highest order): site indices, padded with N
    means: Array  # (N,), float32: the mean spins of the reference
    offset: Any  # float32, subtracted from every energy
    key: Any  # uint64: the random stream
