"""The impurities: a node's statistics, the sweep's accumulators, bounds and exact comparison."""
