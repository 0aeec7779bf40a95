"""Settings for the whole suite."""

import hashlib
import os
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

# Numba's cache misses an edit to a callee in another file, so it is keyed by all the kernels.
_kernels = b"".join(path.read_bytes() for path in sorted(ROOT.glob("numba_ebm/kernels/**/*.py")))
_cache = ROOT / ".pytest_cache" / f"numba-{hashlib.sha256(_kernels).hexdigest()[:12]}"
os.environ.setdefault("NUMBA_CACHE_DIR", str(_cache))
os.environ["MPLBACKEND"] = "agg"

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def real_data():
    """The folder of public data sets, which are not part of the repository."""
    if "NUMBA_EBM_DATA" not in os.environ:
        pytest.skip("NUMBA_EBM_DATA is not set")
    return Path(os.environ["NUMBA_EBM_DATA"])


@pytest.fixture
def threads():
    """Sets Numba's thread count for one test."""
    import numba

    before = numba.get_num_threads()
    yield lambda count: numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))
    numba.set_num_threads(before)
