import os

from hypothesis import HealthCheck, settings

# Quick and repeatable by default. `make fuzz` searches for longer, from a new seed each time.
relaxed = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **relaxed)
settings.register_profile("long", max_examples=5000, derandomize=False, **relaxed)
settings.load_profile(os.environ.get("FUZZ", "quick"))
