"""Runs jobs: admission, claims, calls, retries and leases. It knows nothing of mathematics."""
