"""Test sets: reading them, giving them contexts, and keeping them out of training data."""
