"""Read and check what users pass: tables, targets, weights and options."""
