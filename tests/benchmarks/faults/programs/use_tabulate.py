from tabulate import tabulate

CELLS = [1, 20, -300, 2.5, 0.125, 1e7, "pear", "two words", "12", "3.10", "", None, True, "a\nb", "x&y"]
FORMATS = ["plain", "simple", "github", "grid", "pipe", "orgtbl", "rst", "html", "latex", "psql", "mediawiki", "tsv"]
OPTIONS = [
    *({}, {"floatfmt": ".2f"}, {"numalign": "left"}, {"stralign": "center"}, {"showindex": True}, {"missingval": "?"}),
    *({"intfmt": ","}, {"maxcolwidths": 4}, {"disable_numparse": True}, {"colalign": ["right"]}),
]


def case(random):
    rows = [random.choices(CELLS, k=2) for _ in range(random.randint(1, 3))]
    options = {"tablefmt": random.choice(FORMATS), **random.choice(OPTIONS)}
    if random.random() < 0.2:
        return [dict(zip("ab", row, strict=True)) for row in rows], {"headers": "keys", **options}
    return rows, {"headers": random.choice([(), ["n", "name"], "firstrow"]), **options}


def result(given):
    return tabulate(given[0], **given[1])
