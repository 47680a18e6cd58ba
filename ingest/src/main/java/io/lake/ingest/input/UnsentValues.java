package io.lake.ingest.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Recognizes what Debezium writes, for each type, in place of a value that it was not sent. */
public final class UnsentValues {
  public static final String TEXT = "__debezium_unavailable_value";
  private static final byte[] BYTES = TEXT.getBytes(UTF_8);

  /** As text, as bytes, as a UUID, and as an {@code hstore} in JSON. */
  private static final Set<String> STRINGS =
      Set.of(
          TEXT,
          Base64.getEncoder().encodeToString(BYTES),
          HexFormat.of().formatHex(BYTES),
          UUID.nameUUIDFromBytes(BYTES).toString(),
          "{\"" + TEXT + "\":\"" + TEXT + "\"}");

  private UnsentValues() {}

  static boolean isPlaceholder(@Nullable Object value) {
    if (value instanceof List<?> elements) {
      return elements.size() == 1 ? isPlaceholder(elements.get(0)) : spellsText(elements);
    }
    if (value instanceof Map<?, ?> members) {
      return members.containsKey(TEXT);
    }
    return value instanceof String text && STRINGS.contains(text);
  }

  /**
   * An array of numbers has an element for each byte of the text. Whichever way they are encoded,
   * two elements are equal exactly if their bytes are.
   */
  private static boolean spellsText(List<?> elements) {
    return elements.size() == BYTES.length
        && Objects.equals(elements.get(0), elements.get(1))
        && IntStream.range(0, BYTES.length)
            .allMatch(i -> elements.indexOf(elements.get(i)) == TEXT.indexOf(TEXT.charAt(i)));
  }
}
