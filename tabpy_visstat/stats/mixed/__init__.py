"""Logistic regression with two crossed random intercepts."""
