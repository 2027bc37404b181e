"""The vocabulary: samplers, targets, metrics, back ends, claims and results."""
