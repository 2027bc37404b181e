"""Shows and stores results."""
