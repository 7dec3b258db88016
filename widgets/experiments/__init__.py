"""The evaluation and tuning pages."""
