"""Find the images in each layout that users have, and whose they are."""
