"""Builds the runtime and releases, installs them on robots over SSH, and manages them there."""
