"""Send rows down finished trees."""
