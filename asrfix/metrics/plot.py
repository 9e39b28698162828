"""Recall against precision, as the threshold moves."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from asrfix.errors import AsrfixError
from asrfix.metrics.score import TermScore
from asrfix.text.files import replacing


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
    kind = path.suffix.lstrip(".").lower()
    if kind not in figure.canvas.get_supported_filetypes():
        raise AsrfixError(f"Cannot draw {path}. Name a .png, .svg or .pdf file.")
    with replacing(path) as stream:
        figure.savefig(stream, format=kind, dpi=150)
