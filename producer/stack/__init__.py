"""The embedded stack: a broker and one worker on this machine, started and stopped on demand."""
