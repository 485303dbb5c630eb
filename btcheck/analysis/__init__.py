"""Questions asked of fits and designs."""
