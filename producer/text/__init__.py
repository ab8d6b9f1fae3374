"""Text for terminals and spreadsheets: how shares are written, and users' and models' words made harmless."""
