"""Reading logs of any size for the Logs page: lines, levels, search and the timeline."""
