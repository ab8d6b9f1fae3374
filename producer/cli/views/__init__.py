"""What the shared commands print. Each kind of run adds its own part through its `Hooks`."""
