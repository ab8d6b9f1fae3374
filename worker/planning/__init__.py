"""What every planner is written with: its contract with the engine, steps and prompt templates."""
