"""The agent ``neural``: that of Khazoum et al. 2025, at a compact size or at the paper's."""
