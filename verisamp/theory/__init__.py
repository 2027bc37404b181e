"""Constants and exact rates from the literature, as pure functions."""
