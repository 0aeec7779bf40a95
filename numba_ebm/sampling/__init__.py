"""Samples from any energy."""

from numba_ebm.sampling.chains import ChainRun, run_chains
from numba_ebm.sampling.sample import sample

__all__ = ["ChainRun", "run_chains", "sample"]
