"""Find the leaves that rows reach in finished trees."""
