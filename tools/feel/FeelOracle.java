import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.kie.dmn.feel.lang.impl.FEELBuilder;

/**
 * Reads cases as JSON Lines, and writes each back with the value that Drools gives its `literal`,
 * which is the expression with its variables written out. An error is null, as in FEEL.
 */
public class FeelOracle {
    public static void main(String[] arguments) throws Exception {
        var json = new ObjectMapper();
        var feel = FEELBuilder.builder().build();
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        for (String line; (line = in.readLine()) != null; ) {
            var example = (ObjectNode) json.readTree(line);
            try {
                example.putPOJO("value", encoded(feel.evaluate(example.get("literal").asText())));
            } catch (RuntimeException error) {
                example.put("error", error.toString());
            }
            out.println(json.writeValueAsString(example));
        }
    }

    /** Numbers become text, which keeps every digit. */
    static Object encoded(Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(FeelOracle::encoded).toList();
        }
        return value instanceof BigDecimal number ? number.toString() : value;
    }
}
