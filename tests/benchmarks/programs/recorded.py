"""`recorded.py LIBRARY ROUNDS` does that library's everyday work, and prints its CPU time, memory and last result."""

import random
import re
import sys
import time

WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath"]


def sqlglot():
    import sqlglot

    def work(n):
        query = f"""
            WITH recent AS (SELECT id, SUM(price * {n}) AS total FROM orders WHERE day > '2020-01-01' GROUP BY id)
            SELECT c.name, COALESCE(r.total, 0), CASE WHEN r.total > {n} THEN 'high' ELSE 'low' END AS band,
                   ROW_NUMBER() OVER (PARTITION BY c.city ORDER BY r.total DESC)
            FROM customers AS c LEFT JOIN recent AS r ON r.id = c.id
            WHERE c.city IN ('{WORDS[n % 8]}', 'x') AND c.name LIKE 'a%' ORDER BY 2 LIMIT {n + 1}
        """
        return sqlglot.transpile(query, read="postgres", write="duckdb")[0]

    return work


def jinja2():
    import jinja2

    def work(n):
        template = f"""
            {{% macro cell(value) %}}<td>{{{{ value | title }}}}</td>{{% endmacro %}}
            {{% for row in rows if row.count > {n % 3} %}}
              <tr class="{{{{ loop.cycle('odd', 'even') }}}}">{{{{ cell(row.name) }}}}
              {{% if row.count is even %}}{{{{ row.count * {n} }}}}{{% else %}}{{{{ row.name[:2] }}}}{{% endif %}}</tr>
            {{% endfor %}}{{{{ rows | map(attribute='name') | sort | join(', ') }}}}
        """
        rows = [{"name": word, "count": count} for count, word in enumerate(WORDS)]
        return jinja2.Environment(autoescape=True).from_string(template).render(rows=rows)

    return work


def networkx():
    import networkx

    def work(n):
        graph, weights = networkx.gnm_random_graph(60, 200, seed=n), random.Random(n)
        for _, _, edge in graph.edges(data=True):
            edge["weight"] = weights.randint(1, 9)
        distances = networkx.single_source_dijkstra_path_length(graph, 0)
        tree = networkx.minimum_spanning_tree(graph)
        return f"{max(distances.values())} {tree.size('weight')} {networkx.average_clustering(graph):.6f}"

    return work


def docutils():
    from docutils.core import publish_parts

    def work(n):
        section = "{0}\n=====\n\nSome *{0}*, ``code`` and a link_.\n\n- one\n- **two {1}**\n\n.. note:: Mind it.\n\n"
        text = "".join(section.format(word, n) for word in WORDS) + ".. _link: other.html\n"
        return publish_parts(text, writer="html5")["body"]

    return work


def pycparser():
    from pycparser import c_generator, c_parser

    def work(n):
        function = """
            static int {0}(struct node *list, const char *names[], unsigned long size) {{
                int total = {1};
                for (int i = 0; i < size && list; i++, list = list->next)
                    if (names[i][0] == 'a') total += list->value * (i + 1); else total -= sizeof(*list);
                return total > 0 ? total : -1;
            }}
        """
        source = "struct node { int value; struct node *next; };" + "".join(function.format(it, n) for it in WORDS[:3])
        return c_generator.CGenerator().visit(c_parser.CParser().parse(source))

    return work


def markdown_it():
    from markdown_it import MarkdownIt

    parser = MarkdownIt().enable("table")

    def work(n):
        section = "# {0}\n\nSome *{0}*, `code` and a [link](a/{1}).\n\n> - one\n> - **two**\n\n|a|b|\n|-|-|\n|1|2|\n\n"
        return parser.render("".join(section.format(word, n) for word in WORDS))

    return work


work = globals()[sys.argv[1]]()
result = work(0)  # it imports the rest
began = time.process_time()
for number in range(int(sys.argv[2])):
    result = work(number)
seconds = time.process_time() - began
with open("/proc/self/status") as status:
    print("seconds", seconds, "megabytes", int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]) / 1000)
print(result[-40:].strip())
