"""Settings, the user's config and the catalogue of models."""
