"""Networks I and II with the architecture of Khazoum et al. 2025."""
