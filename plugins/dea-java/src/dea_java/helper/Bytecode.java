package dea.helper;

import com.sun.jdi.*;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** Reads a class's instructions and constants, as chapters 4.4 and 6 of the JVM Specification define them. */
final class Bytecode {
    private static final int LDC = 0x12, LDC_W = 0x13, LDC2_W = 0x14, ALOAD_0 = 0x2a, IINC = 0x84;
    private static final int TABLESWITCH = 0xaa, LOOKUPSWITCH = 0xab, IRETURN = 0xac, ARETURN = 0xb0;
    private static final int GETFIELD = 0xb4, WIDE = 0xc4;
    /** The length of each instruction, by its opcode, in rows of 32. It is 0 where that varies. */
    private static final String LENGTHS = "11111111111111112323322222111111"
            + "11111111111111111111112222211111"
            + "11111111111111111111111111111111"
            + "11111111111111111111111111111111"
            + "11113111111111111111111113333333"
            + "33333333320011111133333335532311"
            + "3311043355";

    /** For each constant: its text, or the numbers of the constants that it is made of. */
    private final Object[] constants;

    Bytecode(ReferenceType type) {
        constants = new Object[type.constantPoolCount()];
        ByteBuffer pool = ByteBuffer.wrap(type.constantPool());
        for (int number = 1; number < constants.length; number++) {
            int tag = pool.get();
            constants[number] = switch (tag) {
                case 1 -> utf8(pool);
                case 3, 4 -> tag + ":" + pool.getInt();
                case 5, 6 -> tag + ":" + pool.getLong();
                case 9, 10, 11, 12 -> new int[] {pool.getChar(), pool.getChar()};
                case 15 -> new int[] {pool.position(pool.position() + 1).getChar()};
                case 17, 18 -> new int[] {pool.position(pool.position() + 2).getChar()};
                default -> new int[] {pool.getChar()};
            };
            if (tag == 5 || tag == 6) number++; // a long or a double takes two numbers
        }
    }

    /** Returns the offsets of the instructions that return a value. */
    static List<Long> valueReturns(Method method) {
        ByteBuffer code = ByteBuffer.wrap(method.bytecodes());
        List<Long> found = new ArrayList<>();
        for (int at = 0; at < code.limit(); at += length(code, at)) {
            if (opcode(code, at) >= IRETURN && opcode(code, at) <= ARETURN) found.add((long) at);
        }
        return found;
    }

    /** Returns the field that a method does nothing but return, or null. */
    static Field returnedField(Method method) {
        ByteBuffer code = ByteBuffer.wrap(method.bytecodes());
        if (method.isStatic() || code.limit() != 5 || opcode(code, 0) != ALOAD_0 || opcode(code, 1) != GETFIELD)
            return null;
        String[] ownerNameAndType =
                new Bytecode(method.declaringType()).constant(code.getChar(2)).split(" ");
        return method.declaringType().fieldByName(ownerNameAndType[1]);
    }

    /** Spells a method's code with its constants written out, since an edit elsewhere in the class renumbers them. */
    String spell(Method method) {
        ByteBuffer code = ByteBuffer.wrap(method.bytecodes());
        StringBuilder text = new StringBuilder();
        for (int at = 0; at < code.limit(); at += length(code, at)) {
            int opcode = opcode(code, at);
            if (opcode == LDC || opcode == LDC_W || opcode == LDC2_W) {
                text.append(constant(opcode == LDC ? opcode(code, at + 1) : code.getChar(at + 1)));
            } else if ((opcode >= 0xb2 && opcode <= 0xbb)
                    || opcode == 0xbd
                    || opcode == 0xc0
                    || opcode == 0xc1
                    || opcode == 0xc5) {
                text.append(opcode).append(constant(code.getChar(at + 1))); // these name a member or a class
            } else {
                text.append(HexFormat.of().formatHex(code.array(), at, at + length(code, at)));
            }
            text.append('\n');
        }
        return text.toString();
    }

    private String constant(int number) {
        if (!(constants[number] instanceof int[] parts)) return (String) constants[number];
        return parts.length == 1 ? constant(parts[0]) : constant(parts[0]) + " " + constant(parts[1]);
    }

    private static String utf8(ByteBuffer pool) {
        byte[] bytes = new byte[pool.getChar()];
        pool.get(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    private static int opcode(ByteBuffer code, int at) {
        return code.get(at) & 0xff;
    }

    private static int length(ByteBuffer code, int at) {
        int table = (at + 4) & ~3;
        return switch (opcode(code, at)) {
            case TABLESWITCH -> table - at + 12 + 4 * (code.getInt(table + 8) - code.getInt(table + 4) + 1);
            case LOOKUPSWITCH -> table - at + 8 + 8 * code.getInt(table + 4);
            case WIDE -> opcode(code, at + 1) == IINC ? 6 : 4;
            default -> LENGTHS.charAt(opcode(code, at)) - '0';
        };
    }
}
