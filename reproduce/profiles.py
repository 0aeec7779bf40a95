"""How much of the paper's grid to run."""

from dataclasses import dataclass

from reproduce.settings import Data, Run


@dataclass(frozen=True)
class Size:
    n_spins: int
    n_samples: int
    widths: tuple[int, ...]  # of the sweeps in figures 4.3 and S2

    def data(self, gamma: float, orders: tuple[int, int], repeat: int) -> Data:
        return Data(self.n_spins, self.n_samples, float(gamma), orders, repeat)


@dataclass(frozen=True)
class Profile:
    """The defaults are the paper's."""

    small: Size
    large: Size
    epochs: int = 250
    hidden: int = 128
    gammas: tuple[float, ...] = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5)
    repeats: int = 5
    sweep_gammas: tuple[float, ...] = (0.5, 1, 1.5)
    sweep_repeats: int = 5
    widest_repeats: int = 5  # the widest network costs more than all the others together
    curves: int = 20  # pairwise runs in figures 4.4 and S1

    @property
    def sizes(self) -> tuple[Size, Size]:
        return self.small, self.large

    def run(self, data: Data, model: str, hidden: int | None = None, **options: float) -> Run:
        width = 0 if model == "pairwise" else hidden or self.hidden
        return Run(data, model, self.epochs, width, **options)


_ALL_WIDTHS = tuple(2**power for power in range(1, 15))

PROFILES = {
    "quick": Profile(
        Size(12, 10_000, (2, 16, 64)),
        Size(20, 10_000, (2, 16, 64)),
        epochs=150,
        hidden=64,
        gammas=(0, 0.5, 1, 1.5),
        repeats=2,
        sweep_repeats=1,
        widest_repeats=1,
        curves=5,
    ),
    "workstation": Profile(
        Size(16, 10_000, (2, 8, 32, 128, 512, 4096)),
        Size(64, 50_000, (2, 8, 32, 128, 512)),
        gammas=(0, 0.5, 1, 1.5),
        sweep_repeats=2,
        widest_repeats=1,
        curves=10,
    ),
    "paper": Profile(Size(16, 10_000, _ALL_WIDTHS), Size(64, 50_000, _ALL_WIDTHS)),
}
