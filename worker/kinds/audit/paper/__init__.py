"""The audit of a paper: a model maps it, every part is judged, and a report is drafted. Start at `planner`."""
