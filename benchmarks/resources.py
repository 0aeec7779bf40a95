"""Start-up time and peak memory, each in a fresh process. Needs Linux."""

import os
import subprocess
import sys
import tempfile

from benchmarks.timing import print_header, print_row, seconds

_START = """
import numpy as np, numba_ebm as ebm
spins = np.random.default_rng(0).integers(2, size=(1000, 8))
ebm.fit(spins, optimizer=ebm.SGD(epochs=1)).couplings
"""

_MEMORY = """
def megabytes(name):
    return int(open("/proc/self/status").read().split(name)[1].split()[0]) * 1024 / 1e6

before = megabytes("VmRSS:")
open("/proc/self/clear_refs", "w").write("5")  # resets the peak
spins = np.random.default_rng(0).integers(2, size=({samples}, 64), dtype=np.int8)
spins *= 2
spins -= 1
ebm.fit(spins, hidden={hidden}, optimizer=ebm.SGD(1e-4, epochs=1)).couplings
print(before, megabytes("VmHWM:") - before)
"""


def run_python(code: str, cache: str) -> str:
    environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        print_header("Import, fit and couplings: first, s", "Cached, s")
        print_row([seconds(lambda: run_python(_START, cache)) for _ in range(2)])
        print()
        print_header("M", "H", "Data, MB", "Model, MB", "Python and Numba, MB", "Peak above that")
        for samples, hidden in ((500_000, 128), (50_000, 16_384)):
            output = run_python(_START + _MEMORY.format(samples=samples, hidden=hidden), cache)
            sizes = samples * 64 / 1e6, hidden * 66 * 4 / 1e6
            print_row([f"{samples:,}", f"{hidden:,}", *sizes, *map(float, output.split())])


if __name__ == "__main__":
    main()
