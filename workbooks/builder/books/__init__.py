"""One module for each workbook."""
