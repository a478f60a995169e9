"""Stages that drop rows, sentences or contexts."""
