import logging

import sqlglot

logging.disable()

ATOMS = ["a", "t.b", "1", "2.50", "'x''y'", "NULL", "TRUE", '"Q"', "COUNT(*)", "CURRENT_DATE"]
FORMS = [
    *("{} + {}", "{} / {}", "{} || {}", "{} AND NOT {}", "{} <> {}", "{} BETWEEN 1 AND {}", "{} IN (1, {})"),
    *(
        "CAST({} AS DECIMAL(8, 2))",
        "COALESCE({}, {})",
        "CASE WHEN {} THEN {} END",
        "SUBSTRING({}, 2, 3)",
        "{} LIKE 'a%'",
    ),
    *("SUM({}) OVER (PARTITION BY a ORDER BY b)", "{} IS NOT NULL", "-({})", "{} + INTERVAL '1' DAY", "ARRAY[{}]"),
]
QUERIES = [
    *(
        "SELECT {}",
        "SELECT DISTINCT {} AS c FROM t",
        "SELECT a FROM t WHERE {} LIMIT 5",
        "SELECT a FROM t ORDER BY {} DESC",
    ),
    *(
        "SELECT a FROM t LEFT JOIN u ON {}",
        "SELECT a FROM t GROUP BY a HAVING {}",
        "WITH w AS (SELECT {}) SELECT * FROM w",
    ),
    *(
        "SELECT {} UNION ALL SELECT 2",
        "INSERT INTO t (a) VALUES ({})",
        "UPDATE t SET a = {}",
        "SELECT {} /* note */ FROM (SELECT 1) s",
    ),
]


def case(random):
    form = random.choice(FORMS)
    expression = form.format(*random.choices(ATOMS, k=form.count("{}")))
    return random.choice(QUERIES).format(expression), random.choice(["postgres", "mysql", "sqlite", "duckdb", "tsql"])


def result(given):
    return sqlglot.transpile(given[0], write=given[1])[0]
