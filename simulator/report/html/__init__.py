"""report.html, and the parts that the dashboard shares with it. The browser only draws what is worked out here."""
