"""Null panels, two-target lineups, the plan of an experiment and visual p-values."""
