"""The experiments of two papers on the Bradley-Terry model under general comparison graphs.

Paper A: "Bradley–Terry model under general comparison graphs". Paper B: Li, Shrotriya and
Rinaldo, "ℓ∞-Bounds of the MLE in the BTL Model under General Comparison Graphs".
"""
