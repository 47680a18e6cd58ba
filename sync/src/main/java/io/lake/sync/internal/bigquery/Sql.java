package io.lake.sync.internal.bigquery;

import java.util.Locale;

/** Quotes and escapes text for GoogleSQL. */
final class Sql {
  private Sql() {}

  static String name(String name) {
    return quote(name, '`');
  }

  static String string(String value) {
    return quote(value, '\'');
  }

  private static String quote(String text, char mark) {
    StringBuilder out = new StringBuilder().append(mark);
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == mark || c == '\\') {
        out.append('\\').append(c);
      } else if (Character.isISOControl(c)) {
        out.append(String.format(Locale.ROOT, "\\u%04x", (int) c));
      } else {
        out.append(c);
      }
    }
    return out.append(mark).toString();
  }
}
