"""Charts, drawn on the server as SVG. One drawing serves the page, the download and the offline report."""
