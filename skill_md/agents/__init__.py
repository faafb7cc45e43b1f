"""Skills as the tools of another agent: MCP, and tool definitions for Anthropic and OpenAI."""
