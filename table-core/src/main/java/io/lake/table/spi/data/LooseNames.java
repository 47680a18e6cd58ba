package io.lake.table.spi.data;

import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;

/** Column names as people write them: {@code Order ID} is the column {@code order_id}. */
final class LooseNames {
  /** Marks on Latin letters. In an alphabet such as Thai, marks are vowels and tones. */
  private static final Pattern ACCENTS =
      Pattern.compile("(?<![\\p{L}\\p{M}&&[^\\p{ASCII}]])\\p{M}+");

  private static final Pattern OUTER_PUNCTUATION =
      Pattern.compile(
          "^[^\\p{L}\\p{M}\\p{N}_]++|(?<=[\\p{L}\\p{M}\\p{N}_])[^\\p{L}\\p{M}\\p{N}_]++$");
  private static final Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\p{M}\\p{N}_]+");
  private static final Pattern INNER_UNDERSCORES = Pattern.compile("(?<=[^_])_+(?=[^_])");

  private LooseNames() {}

  static String plain(String name) {
    String bare = ACCENTS.matcher(Normalizer.normalize(name, Normalizer.Form.NFKD)).replaceAll("");
    String trimmed =
        OUTER_PUNCTUATION.matcher(Normalizer.normalize(bare, Normalizer.Form.NFC)).replaceAll("");
    String joined = PUNCTUATION.matcher(trimmed).replaceAll("_");
    return joined.isEmpty() || Character.isDigit(joined.charAt(0)) ? "_" + joined : joined;
  }

  static String essence(String name) {
    return INNER_UNDERSCORES.matcher(plain(name)).replaceAll("").toLowerCase(Locale.ROOT);
  }
}
