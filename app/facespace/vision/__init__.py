"""From bytes to face crops. The only code that imports OpenCV or Pillow."""

import cv2

# Requests already run side by side, and a crop is too small to share among threads.
cv2.setNumThreads(1)
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
