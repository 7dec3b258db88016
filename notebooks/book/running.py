"""A cell of plain Python, run without a kernel."""

import ast
from typing import Any


def run_cell(source: str, names: dict[str, Any]) -> Any:
    """Run `source` among the variables `names`, and return the value of its last line, if that has one."""
    module = ast.parse(source)
    last = module.body[-1] if module.body else None
    if not isinstance(last, ast.Expr):
        exec(compile(module, "<cell>", "exec"), names)
        return None
    module.body.pop()
    exec(compile(module, "<cell>", "exec"), names)
    return eval(compile(ast.Expression(last.value), "<cell>", "eval"), names)
