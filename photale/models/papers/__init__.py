"""The networks of KG-Story and KAGS, in torch. docs/papers.md maps each paper to its files."""
