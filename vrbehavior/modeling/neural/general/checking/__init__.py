"""The check of a reading: its chain is drawn back over the picture, and compared with it."""
