"""Put frames on their trial's clock, and bridge short losses of tracking."""
