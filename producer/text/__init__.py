"""Keeps text from users and models harmless in terminals and spreadsheets."""
