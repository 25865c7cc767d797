"""Makes the configs for a new install directory from those of the old one."""
