"""The ablations of Khazoum et al. 2025, section 5.1, at the compact size."""
