"""What each of the three networks is trained on."""
