"""The dashboards and lessons, the server that shows them (`serve.demo`) and their way into JupyterLab (`lab.lab`)."""
