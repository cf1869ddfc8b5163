"""What one server process holds."""

import threading

from facespace.services.networks import NetworkLoader
from facespace.services.views import Views
from facespace.settings import Settings
from facespace.storage.connect import connect
from facespace.vision.decode import Decoder


class Context:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = connect(settings)
        self.views = Views(self.database)
        self.networks = NetworkLoader(settings)
        self.decoder = Decoder(settings.max_image_pixels, settings.max_decode_bytes)
        self.started = threading.Event()  # set once the networks and large galleries are loaded
        self.workers: list[threading.Event] = []
        self.faces_to_embed = threading.Event()  # set while some may lack their embedding
        self.faces_to_embed.set()

    def wake_workers(self) -> None:
        """A job was added."""
        for worker in self.workers:
            worker.set()
