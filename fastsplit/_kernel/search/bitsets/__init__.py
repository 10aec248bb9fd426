"""The search of small subtrees, in which a set of rows is one word with a bit for each row."""
