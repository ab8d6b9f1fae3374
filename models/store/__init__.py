"""The database: tables, migrations and all SQL, the ledger's included."""
