import pytest

from skill_md.support.yaml_text import YamlError, read_yaml


def test_values_stay_as_typed_and_keep_their_lines():
    top = read_yaml("# note\na: 1.10\nb:\n  c: [no, 0123]\n  d:\ne: 'null'\n")
    assert top.plain() == {"a": "1.10", "b": {"c": ["no", "0123"]}, "e": "null"}
    assert (top.value["a"].line, top.value["b"].value["c"].line) == (2, 4)


@pytest.mark.parametrize(
    ("second", "problem"),
    [
        ("a: 2", "a is given twice"),
        ("b: *x", "needs quotes"),
        ("b: !!python/name:os.system x", "needs quotes"),
        ("b: {{ name }}", "needs quotes"),
        ('b: "open\nc: 1', "end of stream"),
        ("b: \x07", "control character"),
        ("--- b", "cuts it in two"),
        ("b: " + "[" * 50 + "]" * 50, "nested"),
    ],
)
def test_a_fault_is_named_with_its_line(second, problem):
    with pytest.raises(YamlError, match=problem) as raised:
        read_yaml(f"a: 1\n{second}")
    assert raised.value.line == 2
