package dea.helper;

import dea.helper.Expression.*;
import java.util.*;

/** Parses Java's expressions, but for lambdas, method references, switches and new arrays. */
final class Parser {
    /** The binary operators, from those that bind least. */
    private static final List<Set<String>> LEVELS = List.of(
            Set.of("||"),
            Set.of("&&"),
            Set.of("|"),
            Set.of("^"),
            Set.of("&"),
            Set.of("==", "!="),
            Set.of("<", ">", "<=", ">=", "instanceof"),
            Set.of("<<", ">>", ">>>"),
            Set.of("+", "-"),
            Set.of("*", "/", "%"));

    private static final Set<String> COMPOUND =
            Set.of("+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", ">>>=");

    private final List<String> tokens;
    private int at;

    private Parser(String text) {
        tokens = Lexer.tokens(text);
    }

    static Expression parse(String text) {
        Parser parser = new Parser(text);
        if (parser.tokens.contains("->") || parser.tokens.contains("::")) {
            throw new Failure(
                    "eval_failed",
                    "A lambda or a method reference cannot be evaluated",
                    "state_inspect lists a collection's parts");
        }
        try {
            Expression expression = parser.assignment();
            parser.skip(";");
            parser.expect("");
            return expression;
        } catch (IllegalArgumentException | StackOverflowError malformed) {
            String cause =
                    malformed instanceof NumberFormatException ? "a number is out of range" : malformed.getMessage();
            throw new Failure(
                    "eval_failed",
                    "Syntax error: " + (cause == null ? "it is nested too deeply" : cause),
                    "Give a Java expression");
        }
    }

    private Expression assignment() {
        Expression left = conditional();
        if (skip("=")) return new Assign(left, assignment());
        if (!COMPOUND.contains(peek())) return left;
        String operator = next();
        return new Assign(left, new Binary(operator.substring(0, operator.length() - 1), left, assignment()));
    }

    private Expression conditional() {
        Expression test = binary(0);
        if (!skip("?")) return test;
        Expression then = assignment();
        expect(":");
        return new Conditional(test, then, conditional());
    }

    private Expression binary(int level) {
        if (level == LEVELS.size()) return unary();
        Expression left = binary(level + 1);
        while (LEVELS.get(level).contains(peek())) {
            String operator = next();
            left = operator.equals("instanceof")
                    ? new InstanceOf(left, type(), Lexer.isName(peek()) ? next() : null)
                    : new Binary(operator, left, binary(level + 1));
        }
        return left;
    }

    private Expression unary() {
        if (skip("-")) return Lexer.isNumber(peek()) ? new Literal(Lexer.number("-", next())) : new Unary("-", unary());
        if (peek().equals("+") || peek().equals("!") || peek().equals("~")) return new Unary(next(), unary());
        String type = castType();
        return type != null ? new Cast(type, unary()) : postfix(primary());
    }

    /** Reads {@code (Type)} if an operand follows. Only a primitive type can come before a sign. */
    private String castType() {
        int start = at;
        try {
            if (skip("(")) {
                String type = type();
                expect(")");
                String next = peek();
                boolean isOperand = (Lexer.isName(next) && !next.equals("instanceof"))
                        || Lexer.isNumber(next)
                        || Lexer.isQuoted(next)
                        || Set.of("(", "!", "~", "@").contains(next);
                if (isOperand || Types.BOXES.containsKey(type)) return type;
            }
        } catch (IllegalArgumentException notAType) {
            // it is an expression in brackets
        }
        at = start;
        return null;
    }

    private Expression postfix(Expression start) {
        for (Expression left = start; ; ) {
            if (skip(".")) {
                String name = name();
                left = skip("(") ? new Call(left, name, arguments()) : new Member(left, name);
            } else if (skip("[")) {
                left = new Index(left, assignment());
                expect("]");
            } else {
                return left;
            }
        }
    }

    private Expression primary() {
        if (Lexer.isNumber(peek())) return new Literal(Lexer.number("", next()));
        if (Lexer.isQuoted(peek())) return new Literal(Lexer.quoted(next()));
        if (peek().equals("true") || peek().equals("false")) return new Literal(Boolean.valueOf(next()));
        if (skip("null")) return new Literal(null);
        if (skip("@")) return new Numbered(Long.parseLong(next()));
        if (skip("(")) {
            Expression inner = assignment();
            expect(")");
            return inner;
        }
        if (skip("new")) {
            String type = type();
            expect("(");
            return new New(type, arguments());
        }
        String name = name();
        return skip("(") ? new Call(null, name, arguments()) : new Name(name);
    }

    private List<Expression> arguments() {
        List<Expression> arguments = new ArrayList<>();
        while (!skip(")")) {
            if (!arguments.isEmpty()) expect(",");
            arguments.add(assignment());
        }
        return arguments;
    }

    /** Reads a type, and leaves out its type arguments. */
    private String type() {
        StringBuilder type = new StringBuilder(name());
        while (skip(".")) type.append('.').append(name());
        for (int depth = skip("<") ? 1 : 0; depth > 0; ) {
            if (!Lexer.isName(peek()) && !peek().matches("[<,.?\\[\\]]|>+")) throw unexpected();
            String token = next();
            depth += token.equals("<") ? 1 : token.startsWith(">") ? -token.length() : 0;
        }
        while (skip("[")) {
            expect("]");
            type.append("[]");
        }
        return type.toString();
    }

    private String name() {
        if (!Lexer.isName(peek())) throw unexpected();
        return next();
    }

    /** The token after the last is empty. */
    private String peek() {
        return at < tokens.size() ? tokens.get(at) : "";
    }

    private String next() {
        String token = peek();
        at++;
        return token;
    }

    private boolean skip(String token) {
        boolean found = peek().equals(token);
        if (found) at++;
        return found;
    }

    private void expect(String token) {
        if (!skip(token)) throw unexpected();
    }

    private IllegalArgumentException unexpected() {
        return new IllegalArgumentException(peek().isEmpty() ? "the expression ends too soon" : "unexpected " + peek());
    }
}
