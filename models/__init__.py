"""Tables, the ledger, prices and settings. All SQL lives here."""
