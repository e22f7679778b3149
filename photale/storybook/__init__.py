"""The storybook's static pages, and the other forms that stories are exported in."""
