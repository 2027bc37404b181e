"""The asv suite. It finds samplers and back ends through the registry, so it serves a plugin's repository as it is."""
