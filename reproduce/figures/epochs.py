"""Figures 4.4 and S1: the error during training, with terms of orders 3 to 10."""

from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reproduce.figures import style
from reproduce.profiles import Profile
from reproduce.settings import HIGH_ORDERS, Run
from reproduce.store import Store

_DETAILED = "ABC"  # the first three data sets, whatever their results


def _pairwise_runs(profile: Profile) -> list[Run]:
    data_sets = (profile.large.data(1, HIGH_ORDERS, repeat) for repeat in range(profile.curves))
    return [profile.run(data, "pairwise") for data in data_sets]


def _plot(ax: Axes, store: Store, run: Run, couplings: str, **line: object) -> None:
    if run in store:
        ax.plot(range(1, run.epochs + 1), store[run][couplings], **line)


@dataclass(frozen=True)
class ByEpoch:
    absorber: bool

    def _series(self, profile: Profile, pairwise: Run) -> dict[str, tuple[Run, str]]:
        hybrid = profile.run(pairwise.data, "hybrid", 2 * profile.hidden)
        series = {"pairwise": (pairwise, "explicit"), "explicit": (hybrid, "explicit")}
        if self.absorber:
            absorbed = profile.run(pairwise.data, "hybrid", hybrid.hidden, absorber=True)
            return series | {"absorber": (absorbed, "explicit")}
        return series | {"reconstructed": (hybrid, "reconstructed")}

    def runs(self, profile: Profile) -> list[Run]:
        pairwise = _pairwise_runs(profile)
        detailed = (self._series(profile, run).values() for run in pairwise[: len(_DETAILED)])
        return pairwise + [run for series in detailed for run, _ in series]

    def draw(self, profile: Profile, store: Store) -> Figure:
        figure = Figure(figsize=(12, 4), layout="constrained")
        overview, *panels = figure.subplots(1, 1 + len(_DETAILED), sharey=True)
        pairwise = _pairwise_runs(profile)
        for run in pairwise[len(_DETAILED) :]:
            _plot(overview, store, run, "explicit", **style.line("pairwise"), alpha=0.35, lw=1)
        for letter, run, ax in zip(_DETAILED, pairwise, panels, strict=False):
            _plot(overview, store, run, "explicit", **style.line("pairwise"))
            for error in store.final_errors([run]):
                overview.text(run.epochs, error, f" {letter}", verticalalignment="center")
            for series, (member, couplings) in self._series(profile, run).items():
                _plot(ax, store, member, couplings, **style.line(series))
            ax.set(title=f"data set {letter}", xlabel="epoch")
        overview.set(title=f"pairwise, {len(pairwise)} data sets", xlabel="epoch")
        overview.set(ylabel=style.ERROR_LABEL, ylim=(0, None), xlim=(0, 1.1 * profile.epochs))
        style.add_legend(figure, panels[0])
        return figure

    def caption(self, profile: Profile) -> str:
        shown = "without and with the absorber" if self.absorber else "explicit and reconstructed"
        return (
            f"Error over {profile.epochs} epochs at N = {profile.large.n_spins}, γ = 1, with terms "
            f"of orders 3 to 10. Left: one pairwise run on each of {profile.curves} data sets. "
            f"Right: for the first three, the couplings of a hybrid with {2 * profile.hidden} "
            f"hidden units, {shown}; one run a line."
        )
