"""Text made from declarations: formulas, Prep scripts, the reference and the browser page."""

FORMS = ("script", "model", "table", "prep")
