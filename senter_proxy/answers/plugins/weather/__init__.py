"""Weather questions. It calls Open-Meteo."""
