"""What searches, audits and calibrations share: each role's model, prompt and cost."""
