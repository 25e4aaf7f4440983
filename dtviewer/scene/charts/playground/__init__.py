"""The playground's charts: the points on their plane, the resampled trees, and the errors by depth."""
