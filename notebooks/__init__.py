"""The dashboards and lessons, the server that shows them (`server/`) and their way into JupyterLab (`lab.lab`)."""
