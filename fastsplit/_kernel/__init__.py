"""The compiled half of fastsplit. docs/architecture.md is the map."""
