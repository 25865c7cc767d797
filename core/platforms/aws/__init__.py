"""AWS, through botocore. Only `provider` is imported before the cloud is asked."""
