"""The command line, the embedded stack, views, reports and the simulator."""
