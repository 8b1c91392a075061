"""The grammar, and what to say when a text does not follow it."""

import functools
from collections.abc import Iterator
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from rootfence.errors import InputError

MAX_NESTING = 2_000
MAX_TOKENS = 1_500_000

# Tokens with a name stay in the tree, where they give an error its place.
_GRAMMAR = r"""
start: constants? functions variables functions "constraints"i statements "end"i ";"?

constants: "constants"i (constant ";")*
constant: NAME shape ("=" | "in"i) sum
variables: "variables"i (variable (";" | ","))+
variable: NAME shape ("in"i sum)?
shape: ("[" sum "]")*

functions: function*
function: "function"i NAME "(" parameters ")" assignments "return"i sum ";"? "end"i ";"?
parameters: NAME shape ("," NAME shape)*
assignments: (NAME "=" sum ";")*

statements: (constraint ";" | loop | ";")* constraint?
loop: "for"i counter ";" statements "end"i
counter: NAME "=" sum ":" sum
?constraint: sum relation sum | _OPEN constraint ")"
!relation: "=" | "<=" | ">=" | "<" | ">" | "in"i

?sum: product (SIGN product)*
?product: factor (TIMES factor)*
?factor: primary | SIGN factor -> signed | primary CARET factor -> power
?primary: NAME | NUMBER
    | _OPEN sum ")" -> group
    | _OPEN sum (COMMA sum)+ ")" -> row
    | _OPEN sum (SEMICOLON sum)+ ")" -> column
    | "[" sum COMMA sum "]" -> interval
    | primary _OPEN argument ("," argument)* ")" -> call
    | primary "[" argument "]" -> element
    | primary "'" -> transpose
?argument: sum | counter | sum ":" sum -> span | ":" -> span

_OPEN: "("
COMMA: ","
SEMICOLON: ";"
SIGN: /[-+]/
TIMES: /[*\/]/
CARET: "^"
NAME: /[A-Za-z_][A-Za-z_0-9]*/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
COMMENT.2: /\/\/[^\n]*|\/\*[\s\S]*?\*\//
%ignore COMMENT
%ignore /\s+/
"""

_WORDS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "$END": "the end of the file",
}
_REFUSED = {
    "minimize": "Minimize is not supported: rootfence solves systems, and does not optimise",
    "integer": "integer constraints are not supported",
}


def located(token: Any, cause: object) -> InputError:
    return InputError(f"line {token.line}, column {token.column}: {cause}")


class _Screen:
    """Sees each token before the parser does."""

    always_accept = ()

    def process(self, tokens: Iterator[Token]) -> Iterator[Token]:
        depth = signs = 0
        for count, token in enumerate(tokens):
            text = token.value
            signs = signs + 1 if text in "+-" else 0
            if text in "([":
                depth += 1
            elif text in ")]":
                depth -= 1
            elif len(text) > 6 and text.lower() in _REFUSED:
                raise located(token, _REFUSED[text.lower()])
            if depth + signs > MAX_NESTING:
                raise located(token, f"brackets or signs are nested more than {MAX_NESTING:,} deep")
            if count == MAX_TOKENS:
                raise located(token, f"the file has more than {MAX_TOKENS:,} tokens; use loops")
            yield token


@functools.cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", postlex=_Screen(), tree_class=Tree)


def parse(text: str) -> Tree[Token]:
    try:
        return _parser().parse(text)
    except UnexpectedCharacters as error:
        if error.char in "\0\ufffd":
            raise located(error, "unreadable character; save the file as UTF-8 text") from None
        raise located(error, f"unexpected character {error.char!a}") from None
    except UnexpectedToken as error:
        token = error.token
        found = _WORDS["$END"] if token.type == "$END" else repr(token.value[:40])
        if text.startswith("/*", (token.start_pos or 0) - (token == "*")):
            raise located(token, "this comment is never closed") from None
        raise located(token, f"expected {_choices(error.accepts)}, not {found}") from None


def _choices(terminals: set[str]) -> str:
    words = []
    for wording, sign, group in (
        ("an operator", "CARET", {"SIGN", "TIMES", "CARET", "QUOTE", "_OPEN", "LSQB"}),
        ("an expression", "NUMBER", {"SIGN", "NAME", "NUMBER", "_OPEN", "LSQB"}),
    ):
        if sign in terminals:
            words.append(wording)
            terminals = terminals - group
    words[:0] = sorted(
        _WORDS.get(name) or repr(_parser().get_terminal(name).pattern.value) for name in terminals
    )
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
