"""Limits of agreement, and the lines and lowess trend of a Bland-Altman plot."""
