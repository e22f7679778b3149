"""Training text to clean sentences, terms and events. Only `annotate` and its parts need spaCy."""
