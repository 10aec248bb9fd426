"""Grow a tree from the splits that the search finds."""
