"""The passes over all rows that forests and boosting make between trees."""
