"""Protobuf's binary and text encodings, for any message."""
