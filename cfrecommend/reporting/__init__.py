"""What the widgets achieve: impressions, clicks, credited orders and experiments."""
