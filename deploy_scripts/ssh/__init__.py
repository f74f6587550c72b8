"""SSH connections to robots, through the OpenSSH client."""
