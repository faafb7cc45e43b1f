"""Helpers for tests that parse a SKILL.md given as text."""

from skill_md.contract.findings import Report
from skill_md.contract.parser import parse

BASE = "# Test\n## Description\nA test.\n## Tools\n- shop.find\n"

STANDARD = """\
---
name: parcel_tracking
description: Track a parcel, by its code or by the buyer's phone.
metadata:
  version: "1.10"
  timeout: 5s
---
# Parcel tracking

## Triggers
- Where is my parcel?
- Track parcel [AB12](code)
- 快递到哪了

## Not for
- I want a refund

## Parameters
| Name | Type | Required | Description | Example |
|---|---|---|---|---|
| code | string | no | Tracking code, 12 digits | 123456789012 |
| buyer_phone | phone | no | Buyer's phone | 13800138000 |
| stops | integer | yes | Stops to list, 1-20, default 5 | 3 |

At least one of code and buyer_phone.

## Tools
- parcels.track

## Output
```json
{"city": "Wuhan", "days": 2, "late": false}
```

## Reply
It is in {{ city }}.{% if late %} Sorry for the wait.{% endif %}

## 回复
包裹在{{ city }}。

## Errors
| Code | Message | Action |
|---|---|---|
| PARCEL_NOT_FOUND | I can't find that parcel. | ask code |
| TIMEOUT | The carrier is slow. | retry 2 |
"""

HEADINGS = """\
# 技能名称：积分查询

## 版本
v2.1

## 描述
查询会员的积分。
触发示例：“我有多少积分”“积分什么时候过期”
不适用于“怎么注册会员”。

## 输入参数
| 参数名 | 类型 | 必填 | 说明 |
|---|---|---|---|
| card | string | 否 | 10位会员号 |
| mobile | string | 否 | 11位手机号 |
| view | string | 是 | 查看内容：balance/history/expiry |

注意：card 和 mobile 至少提供一个，否则查不到。

## 输出格式
返回 JSON，字段包括 success、points、expires。

## 依赖工具
- members.points(card/mobile)

## 异常处理
- MEMBER_NOT_FOUND：没有找到这位会员
- 接口超时：重试3次，仍失败则返回 success=false，error_code=TIMEOUT
"""


def read(text, folder="skill", language="en"):
    report = Report("SKILL.md", language)
    return parse(text, report, folder), report.findings


def clean(text, folder="skill"):
    """The contract of a file that must get no finding."""
    contract, findings = read(text, folder)
    assert findings == []
    return contract


def warned(text, *rules):
    """The contract of a file that must get just these warnings."""
    contract, findings = read(text)
    assert [finding.rule for finding in findings] == list(rules)
    return contract


def table(*rows):
    """A table from rows such as `Name | Type`."""
    header, *body = (f"| {row} |\n" for row in rows)
    return header + "|---" * (header.count("|") - 1) + "|\n" + "".join(body)


def with_front(lines):
    return f"---\n{lines}\n---\n{BASE}"
