"""Lessons: their file format, the measurements that answer their questions, and the firing rules."""
