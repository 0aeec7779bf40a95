"""The sizes and mismatches for which a fit is refused at once."""

import os

from numba_ebm.backends.interface import Layout
from numba_ebm.data import Samples
from numba_ebm.data.grid import numbered

MAX_SPINS = 5_000
MAX_NETWORK_WEIGHTS = 2**26
MAX_REFINED_SPINS = 256
LEAST_UNITS = 20

_BYTES_PER_BLOCK_ENTRY = 250  # of a Potts model: optimizer state, and the (L, L, q, q) results


def check_size(samples: Samples, layout: Layout) -> None:
    n_spins, n_samples = layout.n_spins, samples.counts.sum()
    is_wide = not layout.letters and n_spins > max(100, 5 * n_samples)
    if is_wide or not 2 <= n_spins <= MAX_SPINS:
        hint = "; are the variables in rows? Then transpose the data (--transpose)" * bool(
            n_spins > n_samples
        )
        raise ValueError(
            f"a fit takes 2 to {MAX_SPINS:,} variables, and from 100 on at most five for each "
            f"sample, but there are {n_spins:,} variables and {n_samples:,} samples{hint}"
        )
    if layout.lengths[2] > MAX_NETWORK_WEIGHTS:
        most = MAX_NETWORK_WEIGHTS * layout.hidden // layout.lengths[2]
        raise ValueError(f"hidden is limited to {most} for {n_spins} variables")
    if layout.letters and hasattr(os, "sysconf"):
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        needed = _BYTES_PER_BLOCK_ENTRY * (n_spins * layout.letters) ** 2 / 2
        if needed > memory:
            raise ValueError(
                f"a model of {n_spins} sites and {layout.letters} letters needs about "
                f"{needed / 1e9:,.0f} GB of memory, and this machine has {memory / 1e9:,.0f}; use "
                "fewer columns, such as one domain or those of a focus sequence"
            )


def check_refinable(n_spins: int) -> None:
    if not 3 <= n_spins <= MAX_REFINED_SPINS:
        raise ValueError(f"refine takes 3 to {MAX_REFINED_SPINS} variables, not {n_spins}")


def check_units(samples: Samples, purpose: str) -> None:
    """Splits and error bars rest on independent pieces of the data."""
    units, noun = samples.counts.sum(), "samples"
    if samples.families is not None:
        units, noun = len(set(samples.families.tolist())), "families of similar sequences"
    elif samples.block > 1:
        units, noun = samples.n_blocks, f"blocks of {samples.block} rows"
    if units < LEAST_UNITS:
        raise ValueError(
            f"{purpose} needs at least {LEAST_UNITS} {noun}, and there are {units}; "
            "the plain pairwise model takes any number"
        )


def check_columns(samples: Samples, names: tuple[str, ...]) -> None:
    """The data must be what a result was fitted to. Unnamed columns count by position."""
    if samples.alphabet or len(samples.names) != len(names):
        raise ValueError(f"the data must have the result's {len(names)} binary variables")
    if samples.names != names and numbered(len(names)) not in (samples.names, names):
        raise ValueError("the data's columns differ from result.names, or are in another order")
