"""Risk sets, Kaplan-Meier and Turnbull curves, the log-rank test, and Cox and AFT models."""
