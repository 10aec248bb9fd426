"""Types, memory and platform support for the rest of the kernel."""
