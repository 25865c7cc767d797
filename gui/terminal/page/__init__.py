"""Shows the Terminals page: tabs and splits of shells on the cluster's hosts."""
