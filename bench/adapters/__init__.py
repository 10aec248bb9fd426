"""One module a library. Each imports its library on use, so that any peer may be absent."""
