"""What only a fleet needs: its broker, its workers and their monitor."""
