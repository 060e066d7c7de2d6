"""Exact arithmetic over a parsed expression. Nothing is executed, and every size is bounded."""

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction

MAX_BITS = 256  # about 77 digits, above or below the fraction's line
SHOWN_DIGITS = 10
_PRECISE = Context(prec=100)


class NotComputable(Exception):
    pass


@dataclass(frozen=True)
class Number:
    value: Fraction
    exact: bool = True

    def __post_init__(self) -> None:
        if self.exact and _bits(self.value) > MAX_BITS:
            raise NotComputable

    def as_decimal(self) -> Decimal:
        return _PRECISE.divide(self.value.numerator, self.value.denominator)

    def shown(self, digits: int = SHOWN_DIGITS) -> tuple[str, bool]:
        """The number in digits, and whether those digits are all of it."""
        decimal = self.as_decimal()
        exact = self.exact and Fraction(decimal) == self.value
        if not exact:
            if not -30 < decimal.adjusted() < 30:
                raise NotComputable
            decimal = Context(prec=max(digits, decimal.adjusted() + 3)).plus(decimal)
        return f"{decimal.normalize(_PRECISE):,f}", exact


_OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def evaluate(expression: str) -> Number:
    """Digits, + - * / **, brackets, sqrt(), cbrt() and factorial(), with at least one operation."""
    try:
        tree = ast.parse(expression, mode="eval").body
        if not any(isinstance(node, ast.BinOp | ast.Call) for node in ast.walk(tree)):
            raise NotComputable
        return _value(tree, expression)
    except (SyntaxError, ValueError, ZeroDivisionError, RecursionError):
        raise NotComputable from None


def _value(node: ast.expr, source: str) -> Number:
    match node:
        case ast.Constant():
            # From the digits, because the parser has already rounded 0.1 to a float.
            return Number(Fraction(source[node.col_offset : node.end_col_offset]))
        case ast.UnaryOp(ast.USub(), operand):
            inner = _value(operand, source)
            return Number(-inner.value, inner.exact)
        case ast.BinOp(left, ast.Pow(), right):
            return _power(_value(left, source), _value(right, source))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            first, second = _value(left, source), _value(right, source)
            result = _OPERATORS[type(sign)](first.value, second.value)
            return Number(result, first.exact and second.exact)
        case ast.Call(ast.Name("sqrt"), [argument], []):
            return _root(_value(argument, source), 2)
        case ast.Call(ast.Name("cbrt"), [argument], []):
            return _root(_value(argument, source), 3)
        case ast.Call(ast.Name("factorial"), [ast.Constant(int(whole))], []) if whole < MAX_BITS:
            return Number(Fraction(math.factorial(whole)))
    raise NotComputable


def _power(base: Number, exponent: Number) -> Number:
    whole = exponent.exact and exponent.value.denominator == 1
    if not whole or not (base.value or exponent.value):
        raise NotComputable
    if abs(exponent.value) * _bits(base.value) > 4 * MAX_BITS:
        raise NotComputable
    return Number(base.value ** int(exponent.value), base.exact)


def _root(number: Number, degree: int) -> Number:
    if number.value < 0:
        raise NotComputable
    root = _PRECISE.power(number.as_decimal(), _PRECISE.divide(1, degree))
    if (simple := Fraction(root).limit_denominator(10**30)) ** degree == number.value:
        return Number(simple, number.exact)
    return Number(Fraction(root), exact=False)


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())
