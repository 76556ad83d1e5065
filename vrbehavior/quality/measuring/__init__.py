"""How each check is measured. There is a file for each thing that a check may need."""
