"""Score stories, and have people rank them."""
