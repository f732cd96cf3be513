"""Who is in the study, with which scans and labels."""
