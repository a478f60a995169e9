"""Stages that change rows."""
