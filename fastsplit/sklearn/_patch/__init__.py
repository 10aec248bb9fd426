"""The patch: the only code that intercepts scikit-learn."""
