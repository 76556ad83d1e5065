"""The neural agent of Khazoum et al. 2025: the only part of the package that needs torch."""
