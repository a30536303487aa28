"""Text made from declarations: formulas, Prep scripts, the reference and the browser page."""

TABLE_FORMS = ("table", "prep")
FORMS = ("script", "model", *TABLE_FORMS)
