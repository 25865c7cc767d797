"""Stages and writes support bundles with their report, and reads one back."""
