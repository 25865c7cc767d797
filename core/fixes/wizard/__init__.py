"""Decides the wizard's steps and its summary."""
