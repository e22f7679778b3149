"""The stages as KG-Story and KAGS have them. A profile picks each by its `method`."""
