"""Rank checked data, and run the kernel's search and grower on it."""
