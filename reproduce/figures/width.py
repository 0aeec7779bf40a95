"""Figures 4.3 and S2: the error against the network's width."""

from dataclasses import dataclass

from matplotlib.figure import Figure

from reproduce.figures import style
from reproduce.profiles import Profile, Size
from reproduce.settings import Run
from reproduce.store import Store

# The model, and which of its couplings are compared.
_SERIES = {
    "pairwise": ("pairwise", "reconstructed"),
    "mlp": ("mlp", "reconstructed"),
    "explicit": ("hybrid", "explicit"),
    "reconstructed": ("hybrid", "reconstructed"),
}


@dataclass(frozen=True)
class ByWidth:
    orders: tuple[int, int]

    def _points(self, profile: Profile, size: Size, gamma: float, model: str) -> list[list[Run]]:
        repeats = [profile.sweep_repeats] * (len(size.widths) - 1) + [profile.widest_repeats]
        return [
            [profile.run(size.data(gamma, self.orders, k), model, width) for k in range(count)]
            for width, count in zip(size.widths, repeats, strict=True)
        ]

    def runs(self, profile: Profile) -> list[Run]:
        return [
            run
            for size in profile.sizes
            for gamma in profile.sweep_gammas
            for model in ("pairwise", "mlp", "hybrid")
            for point in self._points(profile, size, gamma, model)
            for run in point
        ]

    def draw(self, profile: Profile, store: Store) -> Figure:
        figure = Figure(figsize=(10, 8.5), layout="constrained")
        axes = figure.subplots(
            len(profile.sweep_gammas), 2, sharex="col", sharey=True, squeeze=False
        )
        for gamma, row in zip(profile.sweep_gammas, axes, strict=True):
            for size, ax in zip(profile.sizes, row, strict=True):
                for series, (model, couplings) in _SERIES.items():
                    points = self._points(profile, size, gamma, model)
                    errors = [store.final_errors(runs, couplings) for runs in points]
                    style.plot_spread(ax, series, size.widths, errors)
                ax.set_xscale("log", base=2)
                ticks = size.widths[:: len(size.widths) // 8 + 1]
                ax.set_xticks(ticks, map(str, ticks))
                ax.set(title=f"N = {size.n_spins}, γ = {gamma}", xlabel="hidden units")
                ax.set_ylabel(style.ERROR_LABEL)
                ax.label_outer()
        axes[0, 0].set_ylim(0, None)
        style.add_legend(figure, axes[0, 0])
        return figure

    def caption(self, profile: Profile) -> str:
        lowest, highest = self.orders
        terms = "triplets" if lowest == highest else f"terms of orders {lowest} to {highest}"
        ranges = " and ".join(
            f"{size.widths[0]} to {size.widths[-1]} at N = {size.n_spins}" for size in profile.sizes
        )
        return (
            f"Error against width, {ranges}, with {terms}. Mean and standard deviation; runs a "
            f"point: {profile.sweep_repeats}, and {profile.widest_repeats} at the largest width. "
            "The pairwise model has no width, and is shown on the same data sets as each point."
        )
