"""OpenStack. The SDK reads the settings and logs in; Nova and Neutron are read as plain JSON."""
