"""Turn each feature's values into ranks."""
