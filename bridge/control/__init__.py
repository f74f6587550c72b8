"""The controller: a pure function from a message and a time to outgoing messages."""
