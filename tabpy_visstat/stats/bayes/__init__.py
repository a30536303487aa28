"""Naive Bayes, its cross-validation and the measures of its accuracy."""
