"""The simulated annotator, the metrics and the synthetic match."""
