"""Turns the playbooks in resources/playbooks into steps for one finding of one cluster."""
