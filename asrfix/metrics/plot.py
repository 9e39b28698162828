"""Charts: recall against precision, and the course of training."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from asrfix.errors import AsrfixError
from asrfix.io.writing import replacing
from asrfix.metrics.score import TermScore


def plot_tradeoff(scores: Mapping[float, TermScore], in_use: float, path: Path) -> None:
    figure = Figure(figsize=(6, 4.5), layout="constrained")
    axes = figure.subplots()
    points = {
        t: (s.term_errors_fixed, s.term_precision) for t, s in sorted(scores.items()) if s.term_precision is not None
    }
    axes.plot([x for x, _ in points.values()], [y for _, y in points.values()], marker="o")
    for threshold, point in points.items():
        label = f"{threshold:.2f}" + (" (in use)" if threshold == in_use else "")
        axes.annotate(label, point, xytext=(4, 5), textcoords="offset points", fontsize=8)
    axes.set(xlabel="Term errors fixed (%)", ylabel="Precision (%)", title="By --threshold")
    axes.grid(alpha=0.3)
    _save(figure, path)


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
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    kind = path.suffix.lstrip(".").lower()
    if kind not in figure.canvas.get_supported_filetypes():
        raise AsrfixError(f"Cannot draw {path}. Name a .png, .svg or .pdf file.")
    with replacing(path) as stream:
        figure.savefig(stream, format=kind, dpi=150)
