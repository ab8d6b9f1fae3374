"""From a stored run to its findings: each sweep's figures, a ranking of all arms, and a recommendation."""
