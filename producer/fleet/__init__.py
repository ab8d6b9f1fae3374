"""What only a fleet needs: its broker and its workers."""
