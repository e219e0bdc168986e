"""Boxes to tracklets: linking detections, smoothing their boxes, and the ball's track."""
