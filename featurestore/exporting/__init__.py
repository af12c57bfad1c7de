"""Copies of tables and results that need neither the store nor fx, and that name no path of this machine."""
