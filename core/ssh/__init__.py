"""The SSH client: ssh_config, transport, host keys, logins, sessions and SFTP."""
