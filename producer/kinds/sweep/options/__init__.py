"""The options of a sweep: read, checked and priced before anything is spent."""
