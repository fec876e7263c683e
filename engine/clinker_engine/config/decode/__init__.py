"""From a YAML tree to the config model, with a diagnostic for all that does not fit."""
