"""Celery, which carries job ids to workers and runs each job as a task."""
