"""Compiles breakpoints into the code on Python 3.9 to 3.11, so that nothing has to be traced until a step.

- `placing` sees each module as it loads, through an audit hook, and says whether the traps cover every breakpoint.
- `inserting` puts a trap before each instruction at which a line event would be a hit.
- `assembly` takes bytecode apart, and puts it together again.
"""
