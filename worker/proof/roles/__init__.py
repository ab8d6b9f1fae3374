"""The roles that several kinds of run use, and how any role is asked."""
