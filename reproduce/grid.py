"""The grid runner: whatever is not yet stored is computed, in parallel, and stored."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import joblib
import numba
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from reproduce import tasks
from reproduce.settings import Data, Run
from reproduce.store import Store

Failures = dict[Data | Run, str]


def _attempt(
    task: Callable[..., tasks.Arrays], item: Data | Run, *arguments: object
) -> tuple[Data | Run, tasks.Arrays | str]:
    """Runs on one thread: jobs then never compete for cores, and sums keep one order."""
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            return item, task(item, *arguments)
    except Exception as error:
        return item, f"{type(error).__name__}: {error}"
    finally:
        numba.set_num_threads(threads)


def _compute(calls: Iterable[tuple], total: int, label: str, store: Store, jobs: int) -> Failures:
    failures = {}
    parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    finished = parallel(joblib.delayed(_attempt)(*call) for call in calls) if total else []
    for item, outcome in tqdm(finished, label, total, disable=not total):
        if isinstance(outcome, str):
            failures[item] = outcome
            tqdm.write(f"failed: {item}: {outcome}")
        else:
            store[item] = outcome
    return failures


def pending(runs: Iterable[Run], store: Store) -> tuple[list[Data], list[Run]]:
    """What is still to do, once each. Long runs come first, so that no job ends up alone."""
    waiting = [run for run in dict.fromkeys(runs) if run not in store]
    data_sets = [data for data in dict.fromkeys(run.data for run in waiting) if data not in store]
    return data_sets, sorted(waiting, key=lambda run: -run.estimated_seconds)


def run_grid(runs: Iterable[Run], store: Store, jobs: int, device: str = "cpu") -> Failures:
    """Only this process reads and writes the store, so workers need no shared disk."""
    store.folder.mkdir(parents=True, exist_ok=True)
    data_sets, waiting = pending(runs, store)
    sampling = ((tasks.draw_samples, data) for data in data_sets)
    failures = _compute(sampling, len(data_sets), "data sets", store, jobs)
    ready = [run for run in waiting if run.data in store]
    training = ((tasks.train, run, store[run.data]["spins"], device) for run in ready)
    return failures | _compute(training, len(ready), "runs", store, jobs)


@contextmanager
def dask_cluster(address: str) -> Iterator[None]:
    """Send joblib's work to a Dask scheduler. Its workers need numba_ebm, but not this folder."""
    from distributed import Client

    with Client(address) as client, tempfile.TemporaryDirectory() as folder:
        here = Path(__file__).parent
        # The archive is named after the package in it, which workers then import.
        archive = shutil.make_archive(f"{folder}/{here.name}", "zip", here.parent, here.name)
        client.upload_file(archive)
        with joblib.parallel_config(backend="dask"):
            yield
