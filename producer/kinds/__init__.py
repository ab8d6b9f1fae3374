"""One folder for each member of `models.spec.Kind`, with its `drafting`, `hooks` and `page`."""
