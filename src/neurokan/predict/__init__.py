"""Model bundles, and new scans through them."""
