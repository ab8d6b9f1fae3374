"""Reads a document from its bytes: text, a PDF, or LaTeX in a folder or an archive."""
