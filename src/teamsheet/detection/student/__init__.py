"""The small detector that a match, or a data set, teaches. Only teaching it needs torch."""
