"""A differential tester for the Paddle readers. `__main__.py` has the usage."""
