"""The stages: Arrow tables in, Arrow tables out."""
