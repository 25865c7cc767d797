"""Shells on hosts, over SSH or through a debug pod."""
