"""Knowledge graphs: download a publisher's file, read it, and turn it into edges between terms."""
