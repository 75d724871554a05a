"""The data, queries and lenient scoring of Adel and Schütze (EMNLP 2017). No TensorFlow.

These scores are far kinder than `tfjoint.score`. Use them only to compare with that paper.
"""

from tfjoint.adel2017.corpus import read_split
from tfjoint.adel2017.predictions import as_units, tables_of
from tfjoint.adel2017.queries import Table
from tfjoint.adel2017.scoring import LenientScores, lenient_score
from tfjoint.adel2017.votes import Disagreement, disagreement

__all__ = [
    "Disagreement",
    "LenientScores",
    "Table",
    "as_units",
    "disagreement",
    "lenient_score",
    "read_split",
    "tables_of",
]
