"""The float64 implementation, on numpy and scipy."""
