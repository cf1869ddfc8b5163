"""Facespace: a self-hosted face recognition service."""

from importlib.metadata import version

__version__ = version("facespace")
