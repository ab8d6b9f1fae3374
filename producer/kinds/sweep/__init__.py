"""Setting up sweeps, and what their samples show."""
