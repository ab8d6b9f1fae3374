"""What the kinds of run that judge mathematics share. All of it is pure."""
