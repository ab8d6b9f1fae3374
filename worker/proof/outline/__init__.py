"""What a paper's markup says of its structure. No code here reads its prose."""
