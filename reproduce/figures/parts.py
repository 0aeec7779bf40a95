"""Figures 4.2 and S3: each part of one hybrid model against that part of its generator."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from reproduce.profiles import Profile
from reproduce.settings import TRIPLETS, Run
from reproduce.store import Store
from reproduce.tasks import ENERGY_SAMPLES

_ENERGIES = {
    "pairwise_energies": ("generator's pairwise energy", "model's pairwise energy"),
    "higher_energies": ("generator's triplet energy", "network's energy"),
}


@dataclass(frozen=True)
class Parts:
    size: str  # "small" or "large"

    def runs(self, profile: Profile) -> list[Run]:
        return [profile.run(getattr(profile, self.size).data(1, TRIPLETS, 0), "hybrid")]

    def draw(self, profile: Profile, store: Store) -> Figure:
        figure = Figure(figsize=(13, 4), layout="constrained")
        scatter, *densities = figure.subplots(1, 3)
        result = store[self.runs(profile)[0]]
        scatter.axline((0, 0), slope=1, color="0.6", linewidth=0.8)
        scatter.scatter(*result["pairs"], s=6, color="#0072B2", alpha=0.6, label="pairs")
        scatter.scatter(*result["terms"], s=16, color="#000000", marker="^", label="true triplets")
        absent = result["absent"]
        scatter.scatter(
            0 * absent, absent, s=24, color="#F0E442", marker="x", label="absent triplets"
        )
        scatter.set(xlabel="true coefficient", ylabel="inferred coefficient")
        scatter.legend(frameon=False)
        for (name, (xlabel, ylabel)), ax in zip(_ENERGIES.items(), densities, strict=True):
            cells = ax.hexbin(*result[name], gridsize=40, mincnt=1, cmap="viridis", linewidths=0)
            figure.colorbar(cells, label="samples")
            correlation = np.corrcoef(result[name])[0, 1]
            ax.set(xlabel=xlabel, ylabel=ylabel, title=f"correlation {correlation:.3f}")
        return figure

    def caption(self, profile: Profile) -> str:
        data = self.runs(profile)[0].data
        return (
            f"One hybrid run at N = {data.n_spins}, γ = 1, with {profile.hidden} hidden units. "
            f"Left: all pairs, the {data.n_spins} true triplets and as many absent ones. Centre "
            f"and right: the energies of {min(ENERGY_SAMPLES, data.n_samples):,} training samples."
        )
