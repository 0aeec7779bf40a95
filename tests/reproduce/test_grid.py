import dataclasses
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from reproduce import __main__ as command
from reproduce.figures import FIGURES
from reproduce.grid import dask_cluster, pending, run_grid
from reproduce.profiles import PROFILES, Profile, Size
from reproduce.store import Store
from tests.builders import ROOT

TINY = Profile(
    Size(10, 300, (2, 4)), Size(11, 300, (2, 4)), epochs=6, hidden=4, gammas=(0, 1), repeats=2,
    sweep_gammas=(1,), sweep_repeats=1, widest_repeats=1, curves=3,
)  # fmt: skip
RUNS = FIGURES["S1"].runs(TINY)


def assert_same_results(store, expected, runs=RUNS):
    for run in runs:
        ours, theirs = store[run], expected[run]
        assert ours.keys() == theirs.keys()
        for name in ours.keys() - {"cpu_seconds"}:
            np.testing.assert_array_equal(ours[name], theirs[name])


@pytest.fixture(scope="module")
def one_job(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("one_job"))
    assert not run_grid(RUNS, store, jobs=1)
    return store


def test_two_jobs_in_another_order_give_the_same_results(one_job, tmp_path):
    assert not run_grid(RUNS[::-1], Store(tmp_path), jobs=2)
    assert_same_results(Store(tmp_path), one_job)


def test_dask_gives_the_same_results_on_a_worker_without_this_folder(one_job, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "numba_ebm").symlink_to(ROOT / "numba_ebm")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, **local) as cluster:
        address = cluster.scheduler_address
        options = ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        start = [sys.executable, "-m", "distributed.cli.dask_worker", address, *options]
        with subprocess.Popen(start, cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""}) as worker:
            try:
                cluster.wait_for_workers(1, timeout=60)
                with dask_cluster(address):
                    assert not run_grid(RUNS, Store(tmp_path / "runs"), jobs=-1)
            finally:
                worker.kill()
    assert_same_results(Store(tmp_path / "runs"), one_job)


def test_a_killed_grid_resumes_without_repeating_finished_runs(one_job, tmp_path):
    code = f"""
import pathlib, time
from reproduce import tasks
from tests.reproduce.test_grid import RUNS, Store, run_grid
train, tasks.train = tasks.train, lambda *arguments: time.sleep(0.3) or train(*arguments)
run_grid(RUNS, Store(pathlib.Path({str(tmp_path)!r})), jobs=1)
"""
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT) as process:
        while len(list(tmp_path.glob("run-*"))) < 2 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGKILL)
    store, written = Store(tmp_path), {p: p.stat().st_mtime_ns for p in tmp_path.glob("*.npz")}
    assert 0 < len(pending(RUNS, store)[1]) < len(set(RUNS))
    assert not run_grid(RUNS, store, jobs=1)
    assert written == {path: path.stat().st_mtime_ns for path in written}
    assert_same_results(store, one_job)


def test_one_failed_run_is_reported_and_keeps_the_rest(one_job, tmp_path):
    broken = dataclasses.replace(RUNS[0], model="unknown")
    failures = run_grid([broken, *RUNS[:3]], Store(tmp_path), jobs=1)
    assert list(failures) == [broken]
    assert "model must be one of" in failures[broken]
    assert_same_results(Store(tmp_path), one_job, RUNS[:3])


def test_the_command_draws_all_seven_figures(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(PROFILES, "quick", TINY)
    assert command.main(["--out", str(tmp_path), "--dry-run"]) == 0
    assert "minutes" in capsys.readouterr().out
    assert not list(tmp_path.iterdir())
    assert command.main(["--out", str(tmp_path), "--jobs", "1"]) == 0
    assert len(list(tmp_path.glob("figure_*.png"))) == 7
    assert "hybrid" in (tmp_path / "results.csv").read_text()
