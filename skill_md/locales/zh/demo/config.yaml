# 每项设置都有默认值，不写也可以；写了不认识的设置会报错。改完这个文件需要重启。
skills: skills # 技能放在哪个文件夹
tools: tools # 工具放在哪个文件夹
language: zh # 检查结果和默认回复的语言。用户说英文时，内置的提示会改用英文
# timezone: Asia/Shanghai # “今天”按哪个时区算。不写就用本机的时区

routing:
  # none 只按字面匹配，不用下载模型。multilingual 还能认出意思相近的说法，
  # 需要先安装 skill-md 的可选依赖 multilingual，首次启动会下载 480 MB。
  encoder: none

llm:
  provider: none # 不用大模型。也可以写 anthropic 或 openai，密钥取自 ANTHROPIC_API_KEY 或 OPENAI_API_KEY
