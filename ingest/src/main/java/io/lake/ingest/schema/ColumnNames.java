package io.lake.ingest.schema;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.data.Schemas.ColumnException;
import java.text.Normalizer;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Column names as people write them: {@code Order ID} is the column {@code order_id}. */
public final class ColumnNames {
  private static final Pattern SPACES = Pattern.compile("(?U)[\\s\\p{Cc}]+");

  private ColumnNames() {}

  /**
   * The name that a new table gives the column: its {@link Schemas#plainName plain} form if every
   * engine can show that, and otherwise the name as it is written.
   */
  public static String forTable(String name) {
    String plain = Schemas.plainName(name);
    return Schemas.storedName(plain).equals(plain)
        ? plain
        : SPACES.matcher(Normalizer.normalize(name, Normalizer.Form.NFC)).replaceAll(" ").strip();
  }

  /** For a flag that splits at commas. */
  public static String forFlag(Collection<String> names) {
    return names.stream().map(Schemas::plainName).collect(Collectors.joining(","));
  }

  /** As SQL and {@code --schema} take it. */
  public static String quoted(String name) {
    return "`" + name.replace("`", "``") + "`";
  }

  /** The index of the name itself, else of its only other spelling, else -1. */
  public static int find(List<String> columns, String name) {
    int exact = columns.indexOf(name);
    if (exact >= 0) {
      return exact;
    }
    String wanted = Schemas.essenceOf(name);
    int[] alike =
        IntStream.range(0, columns.size())
            .filter(i -> Schemas.essenceOf(columns.get(i)).equals(wanted))
            .toArray();
    return alike.length == 1 ? alike[0] : -1;
  }

  /**
   * Names the flag that leaves a column out. It spells the name plainly, since the flag splits at
   * commas.
   */
  public static LakeException adviseIgnoring(String position, ColumnException refusal) {
    String flag = "with --ignore " + Text.quote(Schemas.plainName(refusal.column()));
    return new LakeException(position + ": " + refusal.messageWith(flag), refusal);
  }

  /** Lists names for a message. */
  public static String describe(List<String> names) {
    return names.stream().limit(50).map(Text::quote).collect(Collectors.joining(", "))
        + (names.size() > 50 ? ", ..." : "");
  }
}
