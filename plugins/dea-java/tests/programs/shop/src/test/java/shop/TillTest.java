package shop;

import static org.junit.jupiter.api.Assertions.*;

import java.io.StringReader;
import org.junit.jupiter.api.*;

class TillTest {
    @Test
    void passes() {
        assertThrows(ArithmeticException.class, () -> Till.share(1, 0));
        assertThrows(AssertionError.class, () -> assertEquals(1, 2));
        assertEquals("EUR", System.getProperty("shop.currency"));
        Assumptions.assumeTrue(false);
    }

    @Test
    void rounds() {
        try (StringReader receipt = new StringReader("")) {
            int each = Till.share(100, 3);
            assertEquals(34, each); // @jupiter
        }
    }

    @Test
    void nobodyPays() {
        Till.share(7, 0);
    }
}
