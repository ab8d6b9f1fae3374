"""Sets the ledger against the usage export of DeepSeek's platform."""
