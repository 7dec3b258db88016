"""Who is seen and heard."""
