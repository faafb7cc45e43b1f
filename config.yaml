# Every setting has a default, shown here, and an unknown key is an error.
skills: skills
tools: tools
language: en # Of the replies, until a message shows the user's own: en or zh

routing:
  encoder: english # Or none, or a model's name or folder

llm:
  provider: none # Or anthropic or openai. The key comes from ANTHROPIC_API_KEY or OPENAI_API_KEY
