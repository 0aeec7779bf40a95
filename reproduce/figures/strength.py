"""Figure 4.1: the error against the strength of the triplets."""

from matplotlib.figure import Figure

from reproduce.figures import style
from reproduce.profiles import Profile, Size
from reproduce.settings import PAIRWISE_L2, TRIPLETS, Run
from reproduce.store import Store

# The model, its L2 penalty, and which of its couplings are compared.
_SERIES = {
    "pairwise": ("pairwise", 0.0, "reconstructed"),
    "pairwise_l2": ("pairwise", PAIRWISE_L2, "reconstructed"),
    "mlp": ("mlp", 0.0, "reconstructed"),
    "explicit": ("hybrid", 0.0, "explicit"),
    "reconstructed": ("hybrid", 0.0, "reconstructed"),
}


def _point(profile: Profile, size: Size, gamma: float, series: str) -> list[Run]:
    model, l2, _ = _SERIES[series]
    data_sets = (size.data(gamma, TRIPLETS, repeat) for repeat in range(profile.repeats))
    return [profile.run(data, model, l2=l2) for data in data_sets]


class ByStrength:
    def runs(self, profile: Profile) -> list[Run]:
        return [
            run
            for size in profile.sizes
            for gamma in profile.gammas
            for series in _SERIES
            for run in _point(profile, size, gamma, series)
        ]

    def draw(self, profile: Profile, store: Store) -> Figure:
        figure = Figure(figsize=(10, 4.2), layout="constrained")
        axes = figure.subplots(1, 2, sharey=True)
        for size, ax in zip(profile.sizes, axes, strict=True):
            for series, (_, _, couplings) in _SERIES.items():
                points = (_point(profile, size, gamma, series) for gamma in profile.gammas)
                errors = [store.final_errors(runs, couplings) for runs in points]
                style.plot_spread(ax, series, profile.gammas, errors)
            ax.set(title=f"N = {size.n_spins}", xlabel="triplet strength γ", xticks=profile.gammas)
        axes[0].set(ylabel=style.ERROR_LABEL, ylim=(0, None))
        style.add_legend(figure, axes[0])
        return figure

    def caption(self, profile: Profile) -> str:
        return (
            f"Error against γ from {profile.gammas[0]} to {profile.gammas[-1]}, with triplets and "
            f"{profile.hidden} hidden units. Mean and standard deviation of {profile.repeats} runs."
        )
