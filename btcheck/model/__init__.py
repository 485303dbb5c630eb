"""Comparison data, graphs and simulation: what every other layer builds on."""
