package dea.helper;

import java.util.List;

/** A parsed Java expression. */
interface Expression {
    /** Says whether {@code .name} can be written after it without brackets. */
    default boolean canBeFollowed() {
        return !(this instanceof Unary
                || this instanceof Binary
                || this instanceof Cast
                || this instanceof InstanceOf
                || this instanceof Conditional
                || this instanceof Assign);
    }

    record Literal(Object value) implements Expression {}

    record Name(String name) implements Expression {}

    /** An object by its number: {@code @12}. */
    record Numbered(long number) implements Expression {}

    record Member(Expression holder, String name) implements Expression {}

    record Index(Expression holder, Expression index) implements Expression {}

    /** The holder is null for a call by a bare name. */
    record Call(Expression holder, String name, List<Expression> arguments) implements Expression {}

    record New(String type, List<Expression> arguments) implements Expression {}

    record Unary(String operator, Expression operand) implements Expression {}

    record Binary(String operator, Expression left, Expression right) implements Expression {}

    record Cast(String type, Expression operand) implements Expression {}

    /** The name is that of a pattern's variable, or null. */
    record InstanceOf(Expression operand, String type, String name) implements Expression {}

    record Conditional(Expression test, Expression then, Expression otherwise) implements Expression {}

    record Assign(Expression target, Expression value) implements Expression {}
}
