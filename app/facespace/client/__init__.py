"""A typed client for a Facespace server.

with Client() as client:
    gallery = client.gallery()
    gallery.enrol("ada.jpg", "Ada")
    print(gallery.identify("door.jpg").faces[0].label)
"""

from facespace.client.connection import ApiError, UnreachableError
from facespace.client.gallery import Gallery
from facespace.client.server import Client

__all__ = ["ApiError", "Client", "Gallery", "UnreachableError"]
