"""Drills on a real server: crashes, overload, erasure and hostile input."""
