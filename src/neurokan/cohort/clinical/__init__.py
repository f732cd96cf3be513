"""What the clinical tables say of each person."""
