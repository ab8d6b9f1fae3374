"""A local server in DeepSeek's wire format whose replies are scripted."""
