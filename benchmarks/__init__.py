"""Benchmarks and the demo, and the server and data helpers that the tests share with them."""
