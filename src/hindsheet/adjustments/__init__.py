"""What people tell the forecast: events, overrides, methods for single series, and holidays."""
