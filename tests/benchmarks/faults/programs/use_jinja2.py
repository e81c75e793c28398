from jinja2 import Environment

VALUES = {"n": 7, "x": 1234.567, "s": "the quick <b>fox</b> jumps", "xs": [3, 1, 2, 3], "d": {"b": 1, "A": 2}}
EXPRESSIONS = [
    *("n + 1", "n // 2 * 3", "n > 3 and x", "s[4:9]", "xs[-1]", "d.b", "'a' ~ n", "n if xs else 0", "gone|default(5)"),
    *("s|title", "s|truncate(12)", "s|wordwrap(9)", "s|striptags", "s|center(30)", "s|indent(2, true)", "s|wordcount"),
    *(
        "x|round(1, 'floor')",
        "x|filesizeformat",
        "'0x1f'|int(base=16)",
        "xs|sort|join('-')",
        "xs|unique|list",
        "xs|sum",
    ),
    *("xs|batch(3, 0)|list", "xs|slice(3)|list", "xs|select('odd')|list", "d|dictsort", "d|xmlattr", "d|urlencode"),
    *("'see www.a.org.'|urlize", "n is divisibleby 7", "xs|map('string')|max"),
]
FORMS = [
    *(
        "{{ E }}",
        "a {{- E -}} b",
        "{% if n > 9 %}no{% else %}{{ E }}{% endif %}",
        "{% set v = E %}{{ v }}",
        "{# c #}{{ E }}\n",
    ),
    *(
        "{% for i in xs %}{{ loop.revindex }}{{ loop.cycle('a', 'b') }}{% endfor %}{{ E }}",
        "{% raw %}{{ n }}{% endraw %}{{ E }}",
    ),
    *(
        "{% macro m(a, b=2) %}{{ a }}{{ b }}{% endmacro %}{{ m(E) }}",
        "{% for i in xs if i > 1 %}{{ loop.last }}{% endfor %}{{ E }}",
    ),
]
environments = [Environment(), Environment(autoescape=True, trim_blocks=True)]


def case(random):
    return random.choice(environments), random.choice(FORMS).replace("E", random.choice(EXPRESSIONS))


def result(given):
    return given[0].from_string(given[1]).render(VALUES)
