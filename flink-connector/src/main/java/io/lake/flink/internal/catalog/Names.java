package io.lake.flink.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;

/** Each database or table name is used verbatim as a directory name. Other names never exist. */
final class Names {
  private static final int MOST_BYTES = 255;

  private Names() {}

  static boolean isUsable(String name) {
    return !name.isBlank()
        && !name.startsWith(".")
        && name.chars().noneMatch(c -> c == '/' || c == '\\' || Character.isISOControl(c))
        && UTF_8.newEncoder().canEncode(name)
        && name.getBytes(UTF_8).length <= MOST_BYTES;
  }

  static String require(String name) {
    if (!isUsable(name)) {
      throw new LakeException(
          "The name "
              + Text.quote(name)
              + " cannot be a directory of the warehouse. Choose one of at most "
              + MOST_BYTES
              + " bytes, with no slash, backslash, control character or leading dot.");
    }
    return name;
  }
}
