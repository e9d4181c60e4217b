"""Verdicts, differences and their causes."""
