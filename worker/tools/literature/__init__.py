"""The literature services, and the papers that are opened from them."""
