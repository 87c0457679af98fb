"""report.html, and what the dashboard shares with it. All figures are worked out here. Start at `report`."""
