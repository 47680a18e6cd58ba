package io.lake.replicate.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.lake.replicate.model.SourceColumn;
import java.io.IOException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Gives a column's values as text, alike from a query and from the log. */
final class MySqlColumn {
  private static final Pattern DECLARED =
      Pattern.compile("(?s)(\\w+)(?:\\((.*)\\))?([\\w ]*) (\\w*)");
  private static final Pattern LABEL = Pattern.compile("'((?:[^']|'')*+)'");
  private static final Map<String, Integer> BITS =
      Map.of("tinyint", 8, "smallint", 16, "mediumint", 24, "int", 32, "bigint", 64);

  /**
   * MySQL's latin1 is Windows-1252, with control characters in the five places that has none for.
   */
  private static final String LATIN1 =
      IntStream.range(0, 256)
          .map(
              code -> {
                char c =
                    new String(new byte[] {(byte) code}, Charset.forName("windows-1252")).charAt(0);
                return c == '\uFFFD' ? code : c;
              })
          .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
          .toString();

  private final String name;
  private final String type;
  private final String arguments;
  private final boolean unsigned;
  private final String charset;
  private final List<String> labels;
  private final boolean binary;

  MySqlColumn(SourceColumn column) {
    Matcher declared = DECLARED.matcher(column.declared());
    if (!declared.matches()) {
      throw new IllegalArgumentException(column.declared());
    }
    name = MySqlCatalog.quote(column.name());
    type = declared.group(1);
    arguments = requireNonNullElse(declared.group(2), "");
    unsigned = declared.group(3).contains("unsigned");
    charset = declared.group(4);
    binary =
        charset.isEmpty()
            && !BITS.containsKey(type)
            && !type.matches("decimal|year|bit|float|double|date|datetime|timestamp|time|json");
    labels =
        LABEL
            .matcher(arguments)
            .results()
            .map(label -> label.group(1).replace("''", "'").translateEscapes())
            .toList();
  }

  /** What to select, which is binary only if the column is. */
  String expression() {
    if (BITS.containsKey(type) || type.matches("decimal|year|bit")) {
      return "CAST(" + name + " + 0 AS CHAR)";
    }
    // A FLOAT's own text has only six digits.
    return binary
        ? "CAST(" + name + " AS BINARY)"
        : "CAST(" + name + (type.matches("float|double") ? " + 0e0" : "") + " AS CHAR)";
  }

  byte[] fromQuery(byte[] value) {
    return binary ? hex(value) : value;
  }

  byte[] fromLog(Serializable value) throws IOException {
    if (value instanceof byte[] bytes) {
      return fromLoggedBytes(bytes);
    }
    String text;
    if (type.equals("enum")) {
      int number = ((Number) value).intValue();
      text = number == 0 ? "" : labels.get(number - 1);
    } else if (type.equals("set")) {
      text =
          BitSet.valueOf(new long[] {((Number) value).longValue()}).stream()
              .mapToObj(labels::get)
              .collect(Collectors.joining(","));
    } else if (value instanceof BitSet bits) {
      text = Long.toUnsignedString(bits.isEmpty() ? 0 : bits.toLongArray()[0]);
    } else if (value instanceof BigDecimal number) {
      text = number.toPlainString();
    } else if (unsigned && BITS.containsKey(type)) {
      text =
          Long.toUnsignedString(
              ((Number) value).longValue()
                  & (-1L >>> (Long.SIZE - requireNonNull(BITS.get(type)))));
    } else {
      text = value.toString();
    }
    if (!labels.isEmpty() && !charset.equals("latin1") && text.contains("?")) {
      throw new IllegalArgumentException(
          "MySQL's catalog shows a character such as an emoji in a label as '?'");
    }
    return text.getBytes(UTF_8);
  }

  private byte[] fromLoggedBytes(byte[] bytes) throws IOException {
    if (type.equals("json")) {
      return LoggedJson.textOf(bytes).getBytes(UTF_8);
    }
    return switch (charset) {
      // The log leaves out the zeros at the end of a BINARY.
      case "" ->
          hex(type.equals("binary") ? Arrays.copyOf(bytes, Integer.parseInt(arguments)) : bytes);
      case "latin1" -> {
        StringBuilder text = new StringBuilder(bytes.length);
        for (byte code : bytes) {
          text.append(LATIN1.charAt(code & 0xFF));
        }
        yield text.toString().getBytes(UTF_8);
      }
      case "ucs2", "utf16" -> new String(bytes, StandardCharsets.UTF_16BE).getBytes(UTF_8);
      case "utf32" -> new String(bytes, Charset.forName("UTF-32BE")).getBytes(UTF_8);
      default -> bytes;
    };
  }

  private static byte[] hex(byte[] bytes) {
    return ("\\x" + HexFormat.of().formatHex(bytes)).getBytes(UTF_8);
  }
}
