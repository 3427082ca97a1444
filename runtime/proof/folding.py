"""Decides the predicates that are constant. Only what a predicate reads is ever computed."""

from typing import Any

from ..constants import ROUNDED, constant_outputs
from .ops import Ops
from .terms import Term, Terms


class Folding:
    def __init__(self, terms: Terms, ops: Ops) -> None:
        self.terms, self.ops = terms, ops
        self._outputs: dict[Term, list[Any]] = {}
        self._truths: dict[Term, bool] = {}
        """Where all elements are known to be true, or false, but not how many there are."""

    def was_computed(self, term: Term) -> bool:
        """If so, it cannot fail."""
        return self._value(term) is not None

    def way(self, selector: Term, ways: int, is_indexed: bool) -> int | None:
        """The way that a choice always goes, if that can be told."""
        self._compute(selector)
        if not is_indexed:
            return int(self._truths[selector]) if selector in self._truths else None
        value = self._value(selector)
        if value is None or value.ndim or value.dtype.kind != "i":
            return None
        return int(value) if 0 <= value < ways else ways - 1

    def literal(self, term: Term) -> str | None:
        """How a constant that is one number reads."""
        if self.terms.operands[term]:
            return None
        self._compute(term)
        value = self._value(term)
        return None if value is None or value.ndim or value.dtype.kind not in "biuf" else str(value)

    def _value(self, term: Term) -> Any:
        outputs = self._outputs.get(term)
        return outputs[0] if outputs and outputs[0] is not ROUNDED else None

    def _compute(self, root: Term) -> None:
        terms, known, pending = self.terms, self._outputs, [root]
        while pending:
            term = pending[-1]
            operator, operands = terms.operators[term], terms.operands[term]
            if term in known or not (operator.example or operator.key[0] == "port"):
                known.setdefault(pending.pop(), [])
            elif (operand := self._next_operand(term)) is not None:
                pending.append(operand)
            elif operator.example is None:
                port: Any = operator.key[1]
                self._note(pending.pop(), known[operands[0]][port : port + 1])
            else:
                inputs = [(known.get(each) or [None])[0] for each in operands]
                is_known = all(each is not None for each in inputs)
                self._note(pending.pop(), constant_outputs(*operator.example, inputs) if is_known else [])

    def _next_operand(self, term: Term) -> Term | None:
        """One that is still worth computing. After an unknown one, only logic can be decided."""
        example = self.terms.operators[term].example
        is_logic = example is not None and self.ops.decisive_operand(example[1]) is not None
        for operand in self.terms.operands[term]:
            if operand not in self._outputs:
                return operand
            if not self._outputs[operand] and not is_logic:
                break
        return None

    def _note(self, term: Term, outputs: list[Any]) -> None:
        self._outputs[term] = outputs
        value, example = self._value(term), self.terms.operators[term].example
        if value is not None:
            if not value.ndim and value.dtype.kind in "biu":
                self._truths[term] = bool(value)
        elif example:
            truths = [self._truths.get(each) for each in self.terms.operands[term]]
            decisive = self.ops.decisive_operand(example[1])
            if decisive is not None and decisive in truths:
                self._truths[term] = decisive
            elif truths and None not in truths:
                if decisive is not None:
                    self._truths[term] = not decisive
                elif self.ops.dialect.negates(example[1]):
                    self._truths[term] = not truths[0]
