"""The job engine, the providers it calls and the planners it runs."""
