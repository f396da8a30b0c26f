"""A study that fits the kcats of ecYeastGEM to cultures at one temperature."""
