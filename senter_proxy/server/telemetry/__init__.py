"""The request log, the decision log and the metrics. They hold no conversation text."""
