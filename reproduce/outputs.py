"""Figures, captions and the table of results, made from stored runs alone."""

from pathlib import Path

import pandas as pd

from reproduce.figures import FIGURES
from reproduce.profiles import Profile
from reproduce.settings import Run
from reproduce.store import Store


def results_table(runs: list[Run], store: Store) -> pd.DataFrame:
    """The final errors, with one row for the repeats of each setting."""
    rows = [
        {
            "spins": run.data.n_spins,
            "highest_order": run.data.orders[1],
            "gamma": run.data.gamma,
            **{name: getattr(run, name) for name in ("model", "hidden", "l2", "absorber")},
            "error": store[run]["reconstructed"][-1],
            "explicit_error": store[run]["explicit"][-1],
        }
        for run in dict.fromkeys(runs)
        if run in store
    ]
    table = pd.DataFrame(rows)
    return table.groupby(list(table.columns[:-2]), as_index=False).agg(
        runs=("error", "size"),
        error=("error", "mean"),
        error_sd=("error", "std"),
        explicit_error=("explicit_error", "mean"),
    )


def write_outputs(profile: Profile, chosen: list[str], store: Store, folder: Path) -> None:
    """Draw the chosen figures. The captions and the table cover every figure in the folder."""
    sections, shown = ["# Figures"], []
    for name, figure in FIGURES.items():
        runs, image = set(figure.runs(profile)), folder / f"figure_{name}.png"
        finished = sum(run in store for run in runs)
        if finished and (name in chosen or image.exists()):
            figure.draw(profile, store).savefig(image, dpi=110)
            gaps = f" Only {finished} of its {len(runs)} runs finished." * (finished < len(runs))
            sections += [
                f"## {name}",
                f"![Figure {name}]({image.name})",
                figure.caption(profile) + gaps,
            ]
            shown += figure.runs(profile)
    if shown:
        (folder / "README.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")
        results_table(shown, store).to_csv(folder / "results.csv", index=False, float_format="%.4g")
