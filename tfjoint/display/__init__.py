"""Pictures, plots and tables of results. matplotlib and pandas load when they are first used."""

from tfjoint.display.gallery import draw
from tfjoint.display.markup import Picture
from tfjoint.display.plots import plot_history, plot_precision_recall, plot_transitions
from tfjoint.display.report import error_report
from tfjoint.display.table import plot_table
from tfjoint.display.triples import to_csv, to_frame

__all__ = [
    "Picture",
    "draw",
    "error_report",
    "plot_history",
    "plot_precision_recall",
    "plot_table",
    "plot_transitions",
    "to_csv",
    "to_frame",
]
