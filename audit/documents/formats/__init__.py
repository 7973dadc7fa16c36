"""Rendering a document as HTML, PDF, Word or Markdown. Nothing here knows what it says."""
