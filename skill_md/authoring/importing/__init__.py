"""Makes SKILL.md files from spreadsheets, OpenAPI documents and other engines' skills. `convert` is the way in."""
