from pycparser import c_generator, c_parser

ATOMS = ["a", "b", "1", "0x1Fu", "2.5f", "'c'", '"s"', "p->x", "q.y", "v[2]", "f()", "sizeof(int)", "10UL"]
FORMS = [
    *("{} + {}", "{} * {}", "({} - {}) / 2", "{} << {}", "{} && {}", "{} == {}", "!{}", "-{}", "(long){}"),
    *("{} ? {} : 0", "g({}, {})", "{} | {}", "*&a + {}", "a++ < {}", "sizeof {}"),
]
STATEMENTS = [
    *("a = {};", "a += {};", "return {};", "if ({}) a = {};", "if ({}) b(); else {{ a = {}; }}", "while ({}) break;"),
    *(
        "do a--; while ({});",
        "for (int i = 0; {}; i++) continue;",
        "switch ({}) {{ case 1: a = {}; break; default: ; }}",
    ),
    *("int z[3] = {{1, {}}};", "goto e; e: a = {};", "const char *s = {};", "struct s t = {{.x = {}}};"),
]
DECLARATIONS = [
    *("static unsigned n = {};", "typedef int T; T *t = {};", "enum e {{ A = {}, B }};", "int (*h)(int, ...) = {};"),
    *(
        "struct s {{ int x : 3; char *y; }} w = {{{}}};",
        "union u {{ int i; float f[2]; }}; int k = {};",
        "int m[2][{}];",
    ),
]


def case(random):
    def fill(form, make):
        return form.format(*(make() for _ in range(form.count("{}"))))

    def expression():
        return (
            fill(random.choice(FORMS), lambda: random.choice(ATOMS)) if random.random() < 0.7 else random.choice(ATOMS)
        )

    if random.random() < 0.3:
        return fill(random.choice(DECLARATIONS), expression)
    return f"int f(int a) {{ {fill(random.choice(STATEMENTS), expression)} }}"


def result(text):
    return c_generator.CGenerator(reduce_parentheses=True).visit(c_parser.CParser().parse(text))
