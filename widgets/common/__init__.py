"""What every view is built from: panels, plots, tables, pictures, background work, uploads and downloads."""
