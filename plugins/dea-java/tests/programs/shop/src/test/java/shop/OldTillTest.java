package shop;

import static org.junit.Assert.*;

import org.junit.*;
import org.junit.rules.ExpectedException;

public class OldTillTest {
    @Rule
    @SuppressWarnings("deprecation")
    public ExpectedException thrown = ExpectedException.none();

    @Test(expected = RuntimeException.class)
    public void expectsByAnnotation() {
        Till.share(1, 0);
    }

    @Test
    public void expectsByRule() {
        thrown.expect(ArithmeticException.class);
        Till.share(1, 0);
    }

    @Test
    public void prints() {
        assertThrows(ArithmeticException.class, () -> Till.share(1, 0));
        String each = String.valueOf(Till.share(100, 3));
        assertEquals("34", each); // @vintage
    }
}
