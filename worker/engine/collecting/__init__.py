"""Jobs that wait at a provider, in a batch or as a background response, with no slot and no thread."""
