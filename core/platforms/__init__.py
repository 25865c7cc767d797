"""AWS and OpenStack behind one protocol. Each SDK is imported only when its cloud is asked."""
