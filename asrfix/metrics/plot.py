"""Charts: recall against precision, rates with their intervals, and the course of training."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from asrfix.errors import AsrfixError
from asrfix.io.writing import replacing
from asrfix.metrics.intervals import Rate
from asrfix.metrics.readiness import RATES
from asrfix.metrics.score import TermScore


def tradeoff_figure(curves: Mapping[str, tuple[Mapping[float, TermScore], float]]) -> Figure:
    """For each set-up, its score at each threshold, and the threshold in use."""
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, (scores, in_use) in curves.items():
        known = ((threshold, own) for threshold, own in sorted(scores.items()) if own.term_precision is not None)
        points = {threshold: (own.term_errors_fixed, own.term_precision or 0) for threshold, own in known}
        axes.plot([x for x, _ in points.values()], [y for _, y in points.values()], marker="o", label=name)
        for threshold, point in points.items():
            label = f"{threshold:.2f}" + (" (in use)" if threshold == in_use else "")
            axes.annotate(label, point, xytext=(4, 5), textcoords="offset points", fontsize=8)
    axes.set(xlabel="Term errors fixed (%)", ylabel="Precision (%)", title="By --threshold")
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def rates_figure(setups: Mapping[str, Mapping[str, Rate]]) -> Figure:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for number, (name, rates) in enumerate(setups.items()):
        known = [
            (at + number / 4, rate.rate, rate.low or 0, rate.high or 0)
            for at, rate in enumerate(rates.values())
            if rate.rate is not None
        ]
        places, values, lows, highs = np.array(known).reshape(-1, 4).T
        axes.errorbar(values, places, xerr=abs(np.array([values - lows, highs - values])), fmt="o", label=name)
    axes.set_yticks(range(len(RATES)), list(RATES.values()))
    axes.set(xlabel="%, with its 95% interval")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def as_png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=110)
    return stream.getvalue()


def plot_training(epochs: Sequence[Mapping[str, float]], path: Path) -> None:
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    panels = {"Error rate, held out (%)": ("cer", "wer"), "Loss": ("training_loss", "validation_loss")}
    for axes, (title, names) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for name in names:
            known = [epoch for epoch in epochs if name in epoch]
            label = name.replace("_", " ") if "_" in name else name.upper()
            axes.plot([e["epoch"] for e in known], [e[name] for e in known], marker="o", label=label)
        axes.set(xlabel="Epoch", title=title)
        axes.locator_params(axis="x", integer=True)
        axes.grid(alpha=0.3)
        axes.legend()
    save_figure(figure, path)


def save_figure(figure: Figure, path: Path) -> None:
    kind = path.suffix.lstrip(".").lower()
    if kind not in figure.canvas.get_supported_filetypes():
        raise AsrfixError(f"Cannot draw {path}. Name a .png, .svg or .pdf file.")
    with replacing(path) as stream:
        figure.savefig(stream, format=kind, dpi=150)
