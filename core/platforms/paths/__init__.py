"""The parts from which a platform describes a packet's path. Nothing here knows a cloud."""
