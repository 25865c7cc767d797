"""Shows the Logs page: the tree of logs, the viewer and the timeline."""
