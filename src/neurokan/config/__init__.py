"""Settings: their declaration, and the check that runs before any job."""
