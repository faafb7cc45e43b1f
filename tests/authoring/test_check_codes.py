import pytest

from skill_md.authoring.check.tool_codes import codes_of
from skill_md.catalog.modules import Package

HELPERS = """\
import enum, functools, json, yaml
import skill_md
from skill_md import SkillError, SkillError as Failure
import stock

GONE = "GONE"
class Code(enum.Enum):
    LATE = "too-late"
class Mine(SkillError): ...
class Fixed(SkillError):
    def __init__(self, detail): super().__init__("FIXED", detail)
def fail(code, detail=""): return {"success": False, "error_code": code}
def refuse(code): raise SkillError(code)
def deep(n): return deep(n - 1) if n else refuse("DEEP")
def unrelated(): raise SkillError("UNRELATED")
def logged(function):
    @functools.wraps(function)
    def wrapper(x): return function(x)
    return wrapper
@logged
def wrapped(x): raise SkillError("WRAPPED")
HANDLERS = {"a": unrelated}
"""


@pytest.mark.parametrize(
    ("body", "found", "complete"),
    [
        ("return {'size': len(json.dumps(x))}", "", True),
        ("raise skill_md.SkillError('A' if x else 'B')", "A B", True),
        ("raise Failure(GONE)", "GONE", True),
        ("raise Mine(Code.LATE)", "TOO_LATE", True),
        ("return {'success': False, 'error_code': 'A'}", "A", True),
        ("return {'success': True, 'error_code': 'E42'}", "", True),
        ("return fail('A', x)", "A", True),
        ("refuse('A'); refuse(code='B')", "A B", True),
        ("deep(3)", "DEEP", True),
        ("await stock.take()", "NO_STOCK", True),
        ("try: refuse('A')\n    except SkillError: raise", "A", True),
        ("try: refuse('A')\n    except KeyError: refuse('B')", "A B", True),
        ("try: refuse('A')\n    except SkillError: refuse('B')", "B", False),
        ("return dict(success=False, error_code='A')", "A", False),
        ("x['error_code'] = 'A'; return x", "A", False),
        ("wrapped(x)", "WRAPPED", False),
        ("raise Fixed('WHY')", "", False),
        ("raise SkillError(x)", "", False),
        ("raise SkillError(f'{x}_GONE')", "", False),
        ("return json.loads(x)", "", False),
        ("return {**x}", "", False),
        ("yaml.safe_load(x)", "", False),
        ("HANDLERS[x]()", "", False),
        ("import stock as late; late.take()", "", False),
    ],
)
def test_codes(write, body, found, complete):
    stock = "from skill_md import SkillError\nasync def take(): raise SkillError('NO_STOCK')\n"
    root = write({"tools/shop.py": f"{HELPERS}async def run(x):\n    {body}\n", "tools/stock.py": stock})
    codes = codes_of(Package([root / "tools"]).load("shop").run)
    assert (codes.found, codes.complete) == (set(found.split()), complete)


def test_a_tool_without_source_may_produce_anything():
    assert not codes_of(len).complete
