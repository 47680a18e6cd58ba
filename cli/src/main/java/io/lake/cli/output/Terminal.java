package io.lake.cli.output;

import java.util.HexFormat;
import org.jline.utils.WCWidth;

/** How text shows in a terminal. */
public final class Terminal {
  private Terminal() {}

  /** Spells out the characters that would move the cursor, change colours or reorder the line. */
  public static String escape(String text) {
    StringBuilder out = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '\n' || c == '\r' || c == '\t') {
        out.append(c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
      } else if (Character.isISOControl(c) || changesLayout(c)) {
        out.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        out.append(c);
      }
    }
    return out.toString();
  }

  /** The columns that a text takes: none for a combining mark, two for East Asian and emoji. */
  static int width(String text) {
    return text.codePoints().map(c -> Math.max(0, WCWidth.wcwidth(c))).sum();
  }

  /** Line and paragraph separators, and the marks that override the direction of writing. */
  private static boolean changesLayout(char c) {
    return (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  }
}
