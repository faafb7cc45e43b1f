import pytest

from skill_md.support.templates import TemplateError, names_in, render

VALUES = {
    "name": "{{ 7 * 7 }}",
    "total": 25.0,
    "eta": None,
    "tags": ["a", "b"],
    "order": {"items": 2},
    "size": {"w": 1},
}


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("Hi {{ name }}", "Hi {{ 7 * 7 }}"),
        ("{{ total }} {{ 0.1 + 0.2 }} {{ '%.2f' | format(total) }}", "25 0.3 25.00"),
        ("[{{ eta }}{{ absent.field }}{{ size.items }}]", "[]"),
        ("{{ eta | default('soon') }} {{ eta | length }}", "soon 0"),
        ("{{ tags }}; {{ tags | map('upper') }}; {{ tags | reverse | join('/') }}", "a, b; A, B; b/a"),
        ("{{ order.items }}; {{ size }}", "2; w: 1"),
        ("Tags:\n{% for tag in tags %}\n- {{ tag }}\n{% endfor %}\nEnd", "Tags:\n- a\n- b\nEnd"),
        ("A{% if total %} b{% endif %}\nC", "A b\nC"),
        ("{% for step in eta %}x{% else %}none{% endfor %}", "none"),
        ("[{{ name.__class__ }}]", "[]"),
    ],
)
def test_render(source, text):
    assert render(source, VALUES) == text


@pytest.mark.parametrize(
    "source",
    [
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'x' * 10 ** 9 }}",
        "{{ '%999999999d' % 1 }}",
        "{{ name.center(999999999) }}",
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% set a = 'xx' %}" + "{% set a = a ~ a %}" * 40,
        "{{ 1 / 0 }}",
    ],
)
def test_a_runaway_or_broken_template_is_stopped(source):
    with pytest.raises(TemplateError):
        render(source, VALUES)


def test_names_in():
    assert names_in("{% for row in rows %}{{ row.a }}{{ loop.index }}{% endfor %}{{ b | upper }}") == {"rows", "b"}


@pytest.mark.parametrize(
    "fault", ["{{ a b }}", "{{ a | shout }}", "{{ a is loud }}", "{% include 'a' %}", "{% if a %}"]
)
def test_a_fault_is_found_with_its_line(fault):
    with pytest.raises(TemplateError) as raised:
        names_in(f"Hello\n{fault}")
    assert raised.value.line == 2


def test_jinjas_own_whitespace_control_keeps_its_meaning():
    source = "Found:\n{%- for item in items %}\n- {{ item }}\n{%- endfor %}"
    assert render(source, {"items": ["a", "b"]}) == "Found:\n- a\n- b"
