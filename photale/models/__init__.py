"""Networks, decoding and language models."""
