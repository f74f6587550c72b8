"""What every actuator shares: its interface, the registry and the motion state machine."""
