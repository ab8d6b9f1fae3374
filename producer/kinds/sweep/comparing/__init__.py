"""Sets the arms of all sweeps that share items side by side, and recommends one."""
