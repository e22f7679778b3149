"""Photo files as people really keep them: finding, dating and decoding."""
