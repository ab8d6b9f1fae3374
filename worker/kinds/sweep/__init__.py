"""The sweep planner: which samples to buy, and how a reply becomes a vote."""
