"""The training loop, and what each network is trained on."""
