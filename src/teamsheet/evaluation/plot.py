"""Plotting the scores against the number of labels per person."""

from pathlib import Path

from matplotlib.figure import Figure

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import atomic
from teamsheet.evaluation.curve import Evaluation

SUFFIXES = (".png", ".svg", ".pdf")


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES or not path.parent.is_dir():
        raise TeamsheetError(f"{path}: a plot goes in an existing folder, and ends in {', '.join(SUFFIXES)}.")


def plot_curve(evaluation: Evaluation, path: Path) -> None:
    def series(name: str) -> list[float]:
        return [getattr(point, name) for point in evaluation.curve]

    budgets = series("labels_per_person")
    figure = Figure(figsize=(10, 4), layout="constrained")
    scores, shares = figure.subplots(1, 2, sharey=True)
    for name, title in (("named_idf1", "named IDF1"), ("idf1", "IDF1"), ("hota", "HOTA"), ("mota", "MOTA")):
        scores.plot(budgets, series(name), marker="o", label=title, zorder=3 if name == "named_idf1" else 2)
    scores.axhline(evaluation.ceiling, color="grey", linestyle=":", label="ceiling of named IDF1")
    scores.set(title="Scores", ylabel="per cent", ylim=(0, 100))
    names = ("right", "wrong", "unnamed")
    shares.stackplot(budgets, *map(series, names), labels=names, colors=("#8fd0b0", "#d1495b", "#dddddd"))
    shares.plot(budgets, series("estimate"), "k--", marker="o", label="estimate of right")
    shares.set(title="Tracked player-time")
    for axes in (scores, shares):
        axes.set(xlabel="labels per person", xticks=budgets)
        axes.legend(loc="lower right")
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=120)
