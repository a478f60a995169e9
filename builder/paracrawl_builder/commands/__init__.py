"""A module for each command: a function that does its work, and the command line over that."""
