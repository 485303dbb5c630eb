"""Records turned into text, pages and figures."""
