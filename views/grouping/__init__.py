"""Decides which nodes share a box: loops, branches, scopes, devices and repeats."""
