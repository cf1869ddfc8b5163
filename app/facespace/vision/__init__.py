"""From bytes to face crops. The only code that imports OpenCV or Pillow."""

import cv2

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
