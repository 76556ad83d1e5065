"""What all figures share: choosing trials, getting their means, and placing and styling them."""
