"""Builds the example workbooks and their data."""
