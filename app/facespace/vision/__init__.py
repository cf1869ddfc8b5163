"""From bytes to face crops. The only code that imports OpenCV or Pillow."""

import os

# OpenCV reads these as it loads. Its idle threads would spin for a millisecond after each call.
os.environ.setdefault("OPENCV_THREAD_POOL_ACTIVE_WAIT_WORKER", "40")
os.environ.setdefault("OPENCV_THREAD_POOL_ACTIVE_WAIT_MAIN", "100")

import cv2

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
