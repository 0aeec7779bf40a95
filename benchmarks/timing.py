"""Timing rivals side by side, and printing the result as a Markdown table."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping


def seconds(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def median_of_turns(trials: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Each trial's median after a warm-up. They take turns, so that drift hits all alike."""
    results: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(rounds + 1):
        for name, trial in trials.items():
            results[name].append(trial())
            time.sleep(0.05)  # lets idle worker threads stop spinning
    return {name: statistics.median(values[1:]) for name, values in results.items()}


def print_header(*columns: str) -> None:
    print_row(columns)
    print_row(["---"] * len(columns))


def print_row(cells: Iterable[object]) -> None:
    texts = (f"{cell:.3g}" if isinstance(cell, float) and cell < 999 else cell for cell in cells)
    texts = (f"{text:,.0f}" if isinstance(text, float) else str(text) for text in texts)
    print("| " + " | ".join(texts) + " |", flush=True)
