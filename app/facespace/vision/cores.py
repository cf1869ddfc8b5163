"""The threads that image work may use."""

import cv2

from facespace.settings import Settings


def budget(settings: Settings) -> int:
    """Unlike Python's count of the cores, OpenCV's follows a container's limit."""
    return settings.threads or cv2.getNumberOfCPUs()


def lend(threads: int) -> None:
    """OpenCV lends its one pool of threads to one call at a time.

    So a lone request runs the networks on all of them, and requests side by side on their own.
    """
    cv2.setNumThreads(threads)
