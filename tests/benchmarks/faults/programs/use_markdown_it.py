from markdown_it import MarkdownIt

WORDS = ["tea", "Oak", "42", "a_b", "x<y", "&amp;", "&#65;", "\\*", "it's", '"q"', "--", "(c)", "...", "1.", "!"]
INLINE = [
    *("*{}*", "**{}**", "_{}_", "~~{}~~", "`{}`", "`` {} ``", "[{}](/u)", '[{}](<a b> "t")', "![{}](i.png)"),
    *("[{}][r]", "<b>{}</b>", "{}  \n{}", "{} <http://a.b/c>", "***{}** {}*", "{}\\\n{}"),
]
BLOCKS = [
    *("{}", "# {}", "### {} ##", "{}\n===", "> {}\n> {}", "> {}\n{}", "- {}\n- {}", "* {}\n\n* {}", "3. {}\n4. {}"),
    *("- {}\n  - {}", "```py\n{}\n```", "    {}", "{}\n\n***", "<div>\n{}\n</div>", "| {} | b |\n|:-|-:|\n| {} | 2 |"),
    *("[r]: /url 'T'\n\n[{}][r]", "-\t{}", "~~~\n{}\n  ~~~"),
]
markdown = MarkdownIt("commonmark", {"typographer": True}).enable(
    ["table", "strikethrough", "replacements", "smartquotes"]
)


def case(random):
    def fill(form, make):
        return form.format(*(make() for _ in range(form.count("{}"))))

    def words():
        return " ".join(random.choices(WORDS, k=random.randint(1, 2)))

    def inline():
        return fill(random.choice(INLINE), words) if random.random() < 0.5 else words()

    return "\n\n".join(fill(it, inline) for it in random.choices(BLOCKS, k=random.randint(1, 2)))


def result(text):
    return markdown.render(text)
