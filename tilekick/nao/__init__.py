"""The host's side of `kick`, `check-nao` and `virtual-nao`."""
