"""The ways to present one feature of a node to the sweep, in ascending order."""
