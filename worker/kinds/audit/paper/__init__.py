"""The audit of a paper: it is mapped, every part is judged, and a report is drafted. Start at `planner`."""
