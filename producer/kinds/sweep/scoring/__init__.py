"""Turns one sweep's stored samples into figures, with numpy: as they were drawn, and from whole pools."""
