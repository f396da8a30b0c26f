"""The yeast study with exchange fluxes and proteomes."""
