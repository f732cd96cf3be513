"""From a scan to a cached volume in MNI space."""
