"""The web server that shows the notebooks as dashboards."""
