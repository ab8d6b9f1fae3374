"""`producer view`: the database's runs in a browser, live and read-only."""
