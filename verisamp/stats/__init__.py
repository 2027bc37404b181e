"""Decision rules, as pure functions of numbers."""
