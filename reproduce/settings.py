"""The settings of data sets and training runs. Keys and seeds follow from them alone."""

import hashlib
import json
from dataclasses import asdict, dataclass

import numba_ebm as ebm

TRIPLETS = (3, 3)
HIGH_ORDERS = (3, 10)
PAIRWISE_L2 = 0.01


def _digest(settings: object) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Data:
    n_spins: int
    n_samples: int
    gamma: float
    orders: tuple[int, int]
    repeat: int

    @property
    def key(self) -> str:
        return f"data-{_digest(asdict(self))}"

    @property
    def seed(self) -> int:
        return int(_digest(asdict(self)), 16)

    def generator(self) -> ebm.Energy:
        """A repeat keeps its couplings and index sets at every γ."""
        seed = int(_digest([self.n_spins, self.orders, self.repeat]), 16)
        return ebm.random_generator(self.n_spins, self.gamma, self.orders, seed)

    def __str__(self) -> str:
        orders = "{}..{}".format(*self.orders)
        return (
            f"N={self.n_spins} M={self.n_samples} gamma={self.gamma} orders={orders} #{self.repeat}"
        )


@dataclass(frozen=True)
class Run:
    data: Data
    model: str
    epochs: int
    hidden: int = 0
    l2: float = 0.0
    absorber: bool = False

    @property
    def key(self) -> str:
        return f"run-{_digest(asdict(self))}"

    @property
    def seed(self) -> int:
        """Runs that differ only in a penalty or the absorber share their start and batches."""
        return int(_digest([self.data.key, self.model, self.hidden]), 16)

    @property
    def estimated_seconds(self) -> float:
        """On one AVX-512 core at 3.7 GHz. The pairwise part costs about N/8 + 8 hidden units."""
        units = -(-self.hidden // 16) * 16 + self.data.n_spins / 8 + 8
        return 0.34e-9 * self.epochs * self.data.n_samples * self.data.n_spins * units

    def __str__(self) -> str:
        extras = {
            f"H={self.hidden}": self.hidden,
            f"l2={self.l2}": self.l2,
            "absorber": self.absorber,
        }
        return " ".join([str(self.data), self.model, *(text for text, on in extras.items() if on)])
